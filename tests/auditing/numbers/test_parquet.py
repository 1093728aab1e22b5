"""Results in Parquet, which are read as any other table."""

import os

import duckdb
import pytest

from workings.auditing.numbers import resolve
from workings.auditing.values import sheets

SCORES = """SELECT model, auc::FLOAT AS auc, n, now() AS saved, [1, 2] AS folds
FROM (VALUES ('forest', 0.9137, 120), ('svm', 0.8412, NULL)) t(model, auc, n)"""


@pytest.fixture
def scores(tmp_path_factory):
    path = tmp_path_factory.mktemp("parquet") / "t.parquet"
    duckdb.sql(SCORES).write_parquet(str(path))
    return path.read_bytes()


def test_numbers_are_traced(expect, scores):
    expect(
        "The forest has an AUC of 0.914‹t›.\n\nThe SVM has an AUC of 0.861‹c›.\n\n"
        "See [0.841‹t›](../outputs/t.parquet#row=svm&col=auc) and "
        "[120‹c›](../outputs/t.parquet#row=svm&col=n).",
        {"outputs/t.parquet": scores},
    )


@pytest.mark.parametrize("name", ["t[1].parquet", "*.parquet", "it's.PARQUET"])
def test_a_name_is_no_pattern(tmp_path, scores, name):
    duckdb.sql("SELECT 'svm' AS model, 1 AS auc").write_parquet(str(tmp_path / "t1.parquet"))
    (tmp_path / name).write_bytes(scores)
    assert resolve(tmp_path / name, "row=svm&col=auc") == 0.8412


def test_a_file_that_is_not_read_is_a_warning(study, scores, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_VALUES", 9)
    files = {"outputs/cut.parquet": scores[:-9], "outputs/large.parquet": scores}
    cut, large = study("No number.", files).findings
    assert (cut.kind, cut.severity) == ("unread_file", "warning")
    assert "not a Parquet table" in cut.message and "over 9 values" in large.message


def test_a_name_need_not_be_text(study, scores, tmp_path):
    name = os.fsdecode(b"outputs/caf\xe9.parquet")
    try:
        (tmp_path / name.partition("/")[2]).touch()
    except OSError:
        pytest.skip("this file system allows no such name")
    assert [f.kind for f in study("No number.", {name: scores}).findings] == ["unread_file"]
