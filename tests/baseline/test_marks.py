"""What code makes of a mark, whatever the networks propose."""

import numpy as np
import pandas as pd
import pytest

from workings.baseline.catalogue import catalogue
from workings.baseline.language.marking import linked
from workings.baseline.language.marks import Mark
from workings.baseline.language.sentence import Sentence
from workings.tables import profile


@pytest.fixture(scope="module")
def mark(tmp_path_factory):
    rng, root = np.random.default_rng(0), tmp_path_factory.mktemp("marks")
    numbers = ("age", "weight", "bwt", "MathAch", "price", "depth_km")
    columns = {name: rng.uniform(1, 90, 60) for name in numbers}
    levels = {
        "children": ["yes", "no"],
        "site": ["East", "North", "South"],
        "rank": ["Prof", "AsstProf", "AssocProf"],
        "cabin": ["1st", "2nd", "3rd"],
        "dose": [5, 10, 20],
        "eggs": [0, 1, 2, 7],
    }
    (root / "data").mkdir()
    table = pd.DataFrame(columns | {name: np.resize(each, 60) for name, each in levels.items()})
    table.to_csv(root / "data/t.csv", index=False)
    (table,) = catalogue(profile(root / "data"), root, {})

    def marked(said, form, column):
        sentence = Sentence(said, table)
        role = "y" if form == "plain" else "keep"
        return linked(
            sentence, Mark(sentence.everywhere, said, role, form, table.variables[column])
        )

    return marked


@pytest.mark.parametrize(
    ("said", "form", "column", "expected"),
    [
        ("aged 50 or over", ">=", "age", (">=", 50)),
        ("no older than 50", "<=", "age", ("<=", 50)),
        ("depth of at most 30 km", "<=", "depth_km", ("<=", 30)),
        ("shallower than 30 km", "<", "depth_km", ("<", 30)),
        ("childless", "!=", "children", ("==", "no")),
        ("third cabin", "==", "cabin", ("==", "3rd")),
        ("lowest dose", "==", "dose", ("==", 5)),
        ("no eggs", "==", "eggs", ("==", 0)),
        ("any eggs", ">", "eggs", (">", 0)),
        ("outside the North", "!=", "site", ("!=", "North")),
    ],
)
def test_a_condition_is_read_from_the_words(mark, said, form, column, expected):
    (found,) = mark(said, form, column).conditions
    assert (found.comparison, *found.values) == expected


@pytest.mark.parametrize(
    ("said", "form", "column"),
    [
        ("sales", "plain", "price"),
        ("asthmatic", "==", "site"),
        ("science achievement", "plain", "MathAch"),
        ("weight at birth", "plain", "weight"),
        ("peak weight", "plain", "weight"),
        ("price per person", "plain", "price"),
        ("prices paid (the weight column)", "plain", "price"),
        ("at 5 years", "==", "dose"),
        ("aged 50", "<", "age"),
        ("aged over 50", "<", "age"),
        ("aged 50 or over", ">", "age"),
        ("aged over 500", ">", "age"),
        ("depth over 30 m", ">", "depth_km"),
        ("childless", "==", "children"),
        ("not in the North", "==", "site"),
        ("professors", "==", "rank"),
    ],
)
def test_a_mark_that_the_words_do_not_bear_out_is_a_fault(mark, said, form, column):
    assert mark(said, form, column).fault
