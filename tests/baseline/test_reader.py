"""The marked examples, and the shipped weights against those that they were not trained on."""

from collections import Counter

import corpus
import pytest
import score

from workings.baseline.language.marks import COLUMN_ROLES, ROLES


def test_every_mark_has_a_role_and_a_column_of_its_table():
    pages = list(corpus.pages())
    assert len(pages) > 1000
    for page in pages:
        known = {*page.columns, "?", "rest", "@time", "@year", "@month", "@weekday", ""}
        for line in page.lines:
            assert not {*"{}"} & {*corpus.question(line)}, line
            for _, role, target in corpus.MARK.findall(line):
                assert role in ROLES and bool(target) == (role in COLUMN_ROLES), line
                assert target in known or corpus.TARGET.fullmatch(target)[3] in known, line


@pytest.mark.slow
def test_the_weights_read_held_out_questions():
    """This fails if the features change and the networks are not fitted again."""
    held = [page for page in corpus.pages() if page.is_held_out][::8]
    found = Counter(verdict for page in held for verdict, *_ in score.verdicts(page))
    misread = found["answerable, misread"] + found["unanswerable, misread"]
    assert found["answerable, right"] > 0.4 * found.total()
    assert misread < 0.025 * found.total()
