"""Reading result files: JSON, JSON Lines, tables, text and NumPy arrays."""

import json
import math
import re
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from workings.auditing.numbers.numerals import read_numerals
from workings.auditing.numbers.stored import Leaf, Row, Sheet, pointer_step
from workings.core.errors import WorkingsError
from workings.core.text import decode
from workings.profiling import Layout
from workings.profiling.tables import UNREADABLE, RawTable, open_tables

MAX_BYTES = 64_000_000
MAX_TEXT_BYTES = 4_000_000
MAX_VALUES = 2_000_000
MAX_DEPTH = 100

TREES = {".json", ".jsonl", ".ndjson"}
TABLES = {".csv", ".tsv"}
ARRAYS = {".npy", ".npz"}
TEXTS = {".txt", ".log", ".out", ".md", ".yaml", ".yml", ".toml"}
SUFFIXES = TREES | TABLES | ARRAYS | TEXTS

_SPREAD = re.compile(r"\s*(?:±|\+/-)\s*")
_NAN = re.compile(r"\b(\w+)\s*[:=]\s*nan\b", re.IGNORECASE)
_MAX_KEYS = 6


def read_sheet(path: Path, file: str) -> Sheet:
    """The values of the file at `path`, to be known as `file`. Raises WorkingsError."""
    suffix = path.suffix.lower()
    try:
        if not path.is_file():
            raise WorkingsError("it is not a regular file")
        limit = MAX_BYTES if suffix in TREES | TABLES | ARRAYS else MAX_TEXT_BYTES
        if path.stat().st_size > limit:
            raise WorkingsError(f"it is over {limit // 1_000_000} MB")
        if suffix in TABLES:
            tables = open_tables(path)
            return _read_table(tables[0], file) if tables else Sheet(file, "table")
        if suffix in ARRAYS:
            return _tree_sheet(_load_arrays(path), file)
        text = read_text(path)
    except OSError as error:
        raise WorkingsError(f"it cannot be read ({error.strerror})") from error
    if text is None:
        raise WorkingsError("it is not text")
    if suffix in TREES:
        return _tree_sheet(_load_json(text, lines=suffix != ".json"), file)
    return text_sheet(text, file)


def read_text(path: Path) -> str | None:
    """The file's text. Valid UTF-8 is never left to a guess, which could shift every column."""
    content = path.read_bytes()
    try:
        return content.decode("utf-8-sig") if b"\0" not in content else decode(content)
    except UnicodeDecodeError:
        return decode(content)


def as_number(entry: object) -> float | None:
    """The number that a JSON value or a table's cell holds, if it holds one."""
    if isinstance(entry, str):
        if "_" in entry:  # Python would read the label 1_2 as twelve
            return None
        entry = entry.replace("−", "-").removesuffix("%")
    elif isinstance(entry, bool) or not isinstance(entry, int | float):
        return None
    try:
        return float(entry)
    except ValueError:
        return None
    except OverflowError:
        return math.inf


def _add_row(sheet: Sheet, row: Row, entries: Iterator[tuple[Leaf, Any]]) -> None:
    leaves: list[Leaf] = []
    values: list[float] = []
    texts = []
    for leaf, entry in entries:
        if (value := entry if type(entry) is float else as_number(entry)) is not None:
            leaves.append(leaf)
            values.append(value)
        elif isinstance(entry, dict | list):
            continue
        elif pair := _with_spread(entry):
            leaves += [leaf, f"{leaf} sd"]
            values += pair
        else:
            texts.append((str(leaf), "" if entry is None else str(entry)))
    row.texts = tuple(texts)
    sheet.add(row, leaves, values)
    if len(sheet.values) > MAX_VALUES or len(sheet.rows) > MAX_VALUES:
        raise WorkingsError(f"it holds over {MAX_VALUES:,} values")


def _with_spread(entry: object) -> list[float]:
    if not isinstance(entry, str) or ("±" not in entry and "+/-" not in entry):
        return []
    halves = [as_number(half) for half in _SPREAD.split(entry[:80])]
    numbers = [half for half in halves if half is not None]
    return numbers if len(numbers) == len(halves) == 2 else []


def _load_json(text: str, *, lines: bool) -> Any:
    try:
        if lines:
            return [json.loads(line) for line in text.split("\n") if line.strip()]
        return json.loads(text)
    except ValueError as error:
        raise WorkingsError(f"it is not valid JSON ({error})") from error
    except RecursionError as error:
        raise WorkingsError(f"it is nested over {MAX_DEPTH} levels deep") from error


def _load_arrays(path: Path) -> Any:
    import numpy as np

    try:
        if not zipfile.is_zipfile(path):
            arrays = {"": np.load(path, mmap_mode="r")}
        else:
            with zipfile.ZipFile(path) as archive, np.load(path) as loaded:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise WorkingsError(f"it unpacks to over {MAX_BYTES // 1_000_000} MB")
                arrays = {name: np.asarray(loaded[name]) for name in loaded.files}
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile) as error:
        raise WorkingsError("it is not a plain NumPy array") from error
    if sum(array.size for array in arrays.values()) > MAX_VALUES:
        raise WorkingsError(f"it holds over {MAX_VALUES:,} values")
    lists = {name: array.tolist() for name, array in arrays.items() if array.dtype.kind in "fiuU"}
    return lists.get("", lists)


def _tree_sheet(root: Any, file: str) -> Sheet:
    sheet = Sheet(file, "tree")
    _walk(sheet, root if isinstance(root, dict | list) else [root], Row("", ()), 0)
    return sheet


def _walk(sheet: Sheet, node: dict[str, Any] | list[Any], row: Row, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise WorkingsError(f"it is nested over {MAX_DEPTH} levels deep")
    _add_row(sheet, row, iter(node.items()) if isinstance(node, dict) else enumerate(node))
    if row.end - row.start + len(row.texts) == len(node):
        return
    if isinstance(node, dict):
        for key, child in node.items():
            if isinstance(child, dict | list):
                inner = Row(f"{row.place}/{pointer_step(key)}", (*row.keys, key))
                _walk(sheet, child, inner, depth + 1)
        return
    labels = _record_labels(node)
    for index, child in enumerate(node):
        if isinstance(child, dict | list):
            keys = (*row.keys, *(labels[index] if labels else (f"@{index}",)))
            _walk(sheet, child, Row(f"{row.place}/{index}", keys), depth + 1)


def _record_labels(items: list[Any]) -> list[tuple[str, ...]] | None:
    """A list of objects is a table, so its items are known by their key columns."""
    if not all(isinstance(item, dict) for item in items):
        return None
    header = [key for key, entry in items[0].items() if not isinstance(entry, dict | list)][:20]
    columns = [[str(item.get(key, "")) for item in items] for key in header]
    chosen = _key_columns(columns)
    return _labels(header, columns, chosen) if chosen else None


def _key_columns(columns: Sequence[Sequence[str]]) -> list[int]:
    """The fewest columns that tell all rows apart, text first; none if no such columns exist.

    Measured values would make labels that change from run to run, so of the numeric columns
    only leading ones with short entries, such as a year or a threshold, can serve.
    """
    text, settings, measured = [], [], False
    for index, column in enumerate(columns):
        sample = [entry for entry in column[:200] if entry]
        numeric = [entry for entry in sample if as_number(entry) is not None or _with_spread(entry)]
        if len(numeric) * 2 < len(sample):
            text.append(index)
        elif not measured and sample and all(map(_is_short, sample)):
            settings.append(index)
        else:
            measured = True
    chosen: list[int] = []
    distinct = 0
    for index in (text + settings)[:_MAX_KEYS]:
        count = len(set(zip(*(columns[i] for i in [*chosen, index]), strict=True)))
        if count > max(distinct, 1) or count == len(columns[index]):
            chosen, distinct = [*chosen, index], count
        if distinct == len(columns[index]):
            return sorted(chosen)
    return []


def _is_short(entry: str) -> bool:
    return entry.removesuffix(".0").isdigit() or len(entry.strip("-0.")) <= 4


def _labels(
    header: Sequence[str], columns: Sequence[Sequence[str]], chosen: list[int]
) -> list[tuple[str, ...]]:
    """A number means nothing as a label until it is joined to its column's name."""
    labelled = [
        columns[i] if as_number(columns[i][0]) is None else [f"{header[i]} {e}" for e in columns[i]]
        for i in chosen
    ]
    return list(zip(*labelled, strict=True))


def _read_table(table: RawTable, file: str) -> Sheet:
    width = len(table.header)
    try:
        body = list(islice(table.rows(), MAX_VALUES // width + 1))
    except UNREADABLE as error:
        raise WorkingsError(f"it breaks off ({error})") from error
    if len(body) * width > MAX_VALUES:
        raise WorkingsError(f"it holds over {MAX_VALUES:,} values")
    totals = [(row + [""] * width)[:width] for row in table.footer if any(row[1:])]
    return table_sheet(table.header, body + totals, table.layout, file)


def _respelled(entry: str, number: float | None) -> str:
    return entry if number is None else repr(number).removesuffix(".0")


def table_sheet(header: list[str], body: list[list[str]], layout: Layout, file: str) -> Sheet:
    """The values of a table whose rows are all as wide as its header."""
    if layout.decimal != "." or layout.thousands:
        body = [[_respelled(entry, layout.number(entry)) for entry in row] for row in body]
    sheet = Sheet(file, "table", tuple(header))
    columns = [[row[index] for row in body] for index in range(len(header))]
    chosen = _key_columns(columns) if body else []
    if chosen:
        places = [",".join(row[index] for index in chosen) for row in body]
        labels = _labels(header, columns, chosen)
    else:
        # Where the first column holds numbers too, a bare row number could be mistaken for one.
        mark = "@" if body and any(entry.isdigit() for entry in columns[0]) else ""
        places = [f"{mark}{number}" for number in range(1, len(body) + 1)]
        labels = [(f"@{number}",) for number in range(1, len(body) + 1)]
    for place, keys, row in zip(places, labels, body, strict=True):
        _add_row(sheet, Row(place, keys), zip(header, row, strict=True))
    return sheet


def text_sheet(text: str, file: str) -> Sheet:
    """Each number of a log or summary, named by the words before it. Rows are line numbers."""
    sheet = Sheet(file, "text")
    section: tuple[str, ...] = ()
    for number, line in enumerate(text.split("\n"), 1):
        line = line[:2000]
        entries: dict[Leaf, float] = {}
        name, position = "", 0
        for numeral in read_numerals(line):
            if re.search(r"[A-Za-z_]-?\Z", line[max(0, numeral.start - 2) : numeral.start]):
                continue
            before = " ".join(re.findall(r"[^\W_][\w.^@/-]*", line[position : numeral.start])[-8:])
            name = f"{name} sd" if numeral.role == "spread" else before or name or "value"
            leaf = name if name not in entries else f"{name} {len(entries) + 1}"
            entries[leaf] = numeral.value
            position = numeral.end
        if "nan" in line.lower():
            entries |= dict.fromkeys(_NAN.findall(line), math.nan)
        if entries:
            opening = tuple(str(leaf) for leaf in entries)[:1] if len(entries) > 1 else ()
            after = (("", line[position:][:80]),)
            row = Row(str(number), (*section, *opening), after)
            sheet.add(row, list(entries), list(entries.values()))
        elif title := " ".join(re.findall(r"\w[\w.-]*", line)[:8]):
            section = (title,)
    return sheet
