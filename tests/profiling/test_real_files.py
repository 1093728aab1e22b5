"""Real files, against an independent reading by pandas."""

import pandas as pd
import pytest

from workings.profiling import profile


def assert_same(table, frame):
    assert (table.rows, len(table.columns)) == frame.shape
    for column, (_, series) in zip(table.columns, frame.items(), strict=True):
        assert column.missing == series.isna().sum(), column.name
        if series.dtype.kind in "if" and series.count():
            assert column.type == "number", column.name
            expected = (series.mean(), series.min(), series.max())
            assert (column.mean, column.min, column.max) == pytest.approx(expected), column.name
        else:
            assert column.type != "number", column.name


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("skempi_v2.csv", {"sep": ";"}),
        ("M33_X-7_samples.dat", {"sep": " ", "comment": "#", "header": None}),
        ("IRAS_09149-6206_samples.dat", {"sep": " ", "comment": "#", "header": None}),
    ],
)
def test_awkward_text_tables(shared, name, options):
    path = shared / "files" / name
    assert_same(profile(path).files[0].tables[0], pd.read_csv(path, **options))


@pytest.mark.parametrize(
    ("name", "sheets"),
    [
        ("ML_ei&pred_20240213.xlsx", {"EI": 0, "PRED": 0}),
        ("CS2_36_1_28_11.xlsx", {"Info": 3, "Channel_1-009": 0, "Statistics_1-009": 0}),
    ],
)
def test_workbooks(shared, name, sheets):
    path = shared / "files" / name
    tables = profile(path).files[0].tables
    assert [table.name for table in tables] == list(sheets)
    for table in tables:
        frame = pd.read_excel(path, table.name, header=sheets[table.name], engine="openpyxl")
        assert_same(table, frame)


@pytest.mark.parametrize(
    ("name", "form", "arrays"),
    [
        ("ExampleDC_C1.mat", "mat", 10),
        ("raw_trARPES_data.h5", "hdf5", 12),
        ("equation.png", "jpeg", 1),
        ("MATBG Superfluid Stiffness Core Dataset.txt", "text", 0),
    ],
)
def test_other_formats(shared, name, form, arrays):
    (file,) = profile(shared / "files" / name).files
    assert (file.format, len(file.arrays), file.tables, file.problem) == (form, arrays, (), None)


@pytest.mark.parametrize("folder", ["researchclawbench", "discoverybench"])
def test_benchmark_tables(shared, folder):
    paths = list((shared / folder).rglob("*.csv"))
    assert paths
    for path in paths:
        frame = pd.read_csv(path, encoding_errors="replace")
        assert_same(profile(path).files[0].tables[0], frame)
