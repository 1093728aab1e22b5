"""Reading the needed columns of a table, however its file was saved."""

import csv
import glob
import gzip
import json
import random
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .terms import Column, Table


def read(table: Table, root: Path) -> pd.DataFrame:
    """Numbers as floats, dates as timestamps and all else as text."""
    path = root / table.path
    if table.format in ("text", "workbook"):
        lines = _sheet(table, path) if table.format == "workbook" else _lines(table, path)
        rows = _cells(table, lines)
    else:
        records = _parquet(table, path) if table.format == "parquet" else _json(table, path)
        rows = ([_text(record.get(c.name)) for c in table.columns] for record in records)
    chance = random.Random(0)
    kept = [row for row in rows if chance.random() < table.share]
    cells = pd.DataFrame(kept, columns=[column.name for column in table.columns], dtype=object)
    return pd.DataFrame({c.name: _typed(cells[c.name], c, table) for c in table.columns})


def _open(table: Table, path: Path) -> Any:
    opener = gzip.open if table.compression else open
    return opener(path, "rt", encoding=table.encoding, errors="replace", newline="")


def _lines(table: Table, path: Path) -> Iterator[list[str]]:
    with _open(table, path) as file:
        lines = islice(file, table.skip, None)
        if table.delimiter:
            csv.field_size_limit(1 << 24)
            yield from csv.reader(lines, delimiter=table.delimiter, skipinitialspace=True)
        else:
            for line in lines:
                yield [a or b for a, b in re.findall(r'"([^"]*)"(?!\S)|(\S+)', line)]


def _sheet(table: Table, path: Path) -> Iterator[list[str]]:
    from python_calamine import CalamineWorkbook

    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        rows = workbook.get_sheet_by_name(table.part or "").to_python(skip_empty_area=False)
    return ([_text(cell) for cell in row] for row in rows[table.skip :])


def _cells(table: Table, rows: Iterable[list[str]]) -> Iterator[list[str]]:
    places = [column.position for column in table.columns]
    held: deque[list[str]] = deque()
    for row in rows:
        if not any(map(str.strip, row)):
            continue
        if table.comment and row[0].lstrip().startswith(table.comment):
            continue
        held.append([row[place].strip() if place < len(row) else "" for place in places])
        if len(held) > table.footer:
            yield held.popleft()


def _parquet(table: Table, path: Path) -> Iterator[dict[str, Any]]:
    import duckdb

    names = [column.name for column in table.columns]
    wanted = ", ".join(f"#{column.position + 1}::VARCHAR" for column in table.columns)
    query = f"SELECT {wanted} FROM read_parquet(?, hive_partitioning = false)"
    with duckdb.connect() as database:
        cursor = database.execute(query, [glob.escape(str(path))])
        while batch := cursor.fetchmany(10_000):
            yield from (dict(zip(names, row, strict=True)) for row in batch)


def _json(table: Table, path: Path) -> Iterator[dict[str, Any]]:
    with _open(table, path) as file:
        if table.format == "jsonl":
            for line in file:
                with suppress(json.JSONDecodeError):
                    yield dict(_fields(json.loads(line)))
            return
        node = json.load(file)
    for step in (table.part or "").split("/")[1:]:
        node = node[step.replace("~1", "/").replace("~0", "~")]
    if isinstance(node, dict):
        node = _transposed(node)
    yield from (dict(_fields(record)) for record in node if record is not None)


def _transposed(columns: dict[str, Any]) -> Iterable[dict[str, Any]]:
    """The records in an object of columns, each a list or, as pandas writes it, cells by row."""
    records: dict[str, dict[str, Any]] = {}
    for name, cells in columns.items():
        for row, cell in cells.items() if isinstance(cells, dict) else enumerate(cells):
            records.setdefault(str(row), {})[name] = cell
    return records.values()


def _fields(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _fields(item, f"{name}.{key}" if name else key)
    else:
        yield " ".join(name.split()) or "value", value


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return "" if cell is None else str(cell).strip()


def _typed(cells: pd.Series, column: Column, table: Table) -> pd.Series:
    cells = cells.mask(cells.isin(table.missing), "")
    if column.type == "number":
        return pd.Series([_number(cell, table) for cell in cells], dtype=float)
    if column.type == "date":
        dates = pd.to_datetime(cells, format=column.date_format, errors="coerce", utc=True)
        return dates.dt.tz_localize(None)
    if column.type == "boolean":
        cells = cells.str.lower()
        if cells.isin(["true", "false"]).any():
            cells = cells.replace({"yes": "true", "no": "false"})
    return cells.mask(cells == "").astype(object)


def _number(cell: str, table: Table) -> float:
    plain = cell.replace("−", "-").replace(table.thousands or "", "").replace(table.decimal, ".")
    try:
        value = float(plain)
    except ValueError:
        return np.nan
    return value if abs(value) < np.inf else np.nan
