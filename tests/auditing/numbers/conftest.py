import json
import re

import pytest

from workings.auditing.numbers import trace

MARKS = {"t": "traced", "d": "derived", "g": "given", "c": "contradicted", "u": "unsupported"}


@pytest.fixture
def study(tmp_path):
    """Writes a workspace and traces its report. Files that are not text are saved as JSON."""

    def run(report, files=None, task_text=""):
        for name, content in {"report/report.md": report, **(files or {})}.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if not isinstance(content, bytes):
                content = (content if isinstance(content, str) else json.dumps(content)).encode()
            path.write_bytes(content)
        return trace(tmp_path, tmp_path / "report/report.md", task_text)

    return run


@pytest.fixture
def expect(study):
    """Checks a report in which each claim is followed by its status, as in `0.88‹t›`.

    Several letters allow any of those statuses, and `-` allows the number to be left out.
    Numbers without a mark must be left out.
    """

    def run(marked, files=None, task_text=""):
        wanted, lines = {}, []
        for line, text in enumerate(marked.split("\n"), 1):
            while mark := re.search(r"‹([tdgcu-]+)›", text):
                wanted[line, mark.start()] = {MARKS.get(letter) for letter in mark[1]}
                text = text[: mark.start()] + text[mark.end() :]
            lines.append(text)
        result = study("\n".join(lines), files, task_text)
        found = {(n.line, n.col + len(n.text)): n.status for n in result.numbers}
        wrong = [
            f"{lines[line - 1][max(0, end - 40) : end]!r} is {found.get((line, end))}"
            for line, end in sorted(wanted.keys() | found.keys())
            if found.get((line, end)) not in wanted.get((line, end), ())
        ]
        assert not wrong, "\n".join([*wrong, *map(str, result.findings)])
        return result

    return run
