"""Reads the held-out examples as a user's questions, and compares that with their markup."""

import re
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest.mock import patch

from corpus import Page, examples, invent, pages, question

from workings.baseline.catalogue import DataTable
from workings.baseline.formula import write_formula
from workings.baseline.language import marking
from workings.baseline.language import question as reader
from workings.baseline.language.agreement import gist
from workings.baseline.language.meaning import Meaning


def _as_marked(line: str, table: DataTable) -> reader.Reading:
    """The markup is trusted, even where the words give no grounds for its column."""
    with patch.object(marking, "is_grounded", lambda *_: True):
        marked = {each.sentence.text: each for each in examples(line, table)}

    def given(whole: list[str], _: DataTable) -> list[tuple]:
        return [(marked[text].sentence, [(1, tuple(marked[text].marks))]) for text in whole]

    with (
        patch.object(reader, "_marked", given),
        patch.object(reader.Legends, "take", lambda _, s: s),
    ):
        return reader.read_question(question(line), table)


def verdicts(page: Page) -> list[tuple[str, str, str]]:
    """For each line: how it fared, the line, and what it was read as."""
    found = []
    with tempfile.TemporaryDirectory() as folder:
        table = invent(page, Path(folder))
        for line in page.lines:
            if not re.search(r"\{(y|pair|overview|cannot|count|hazard)\b", line):
                continue  # It is feedback, which has no meaning alone.
            meant, read = _as_marked(line, table), reader.read_question(question(line), table)
            kind = "unanswerable" if "?}" in line or "{cannot}" in line else "answerable"
            gists = {
                gist(Meaning(each.analyses), mutual="{mutual}" in line) for each in (meant, read)
            }
            if read.declined:
                verdict, said = "declined", str(read.declined[0][1])
            else:
                verdict = "right" if len(gists) == 1 and not meant.declined else "misread"
                said = " & ".join(map(write_formula, read.analyses))
            found.append((f"{kind}, {verdict}", line, said))
    return found


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        held = [page for page in pages() if page.is_held_out]
        every = sorted(each for found in pool.map(verdicts, held) for each in found)
    for verdict, line, said in every:
        if any(word in verdict for word in sys.argv[1:]):
            print(verdict, "|", line, "|", said)
    for verdict, count in Counter(verdict for verdict, *_ in every).items():
        print(f"{count:5} {verdict}")
