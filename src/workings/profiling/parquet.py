"""Parquet, through DuckDB."""

import glob
from collections.abc import Iterator
from pathlib import Path

from workings.profiling.columns import Tally, summary, tally_rows
from workings.profiling.contents import Contents
from workings.profiling.header import unique
from workings.profiling.records import Layout

_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
    "threads": 1,
}
_SOURCE = "read_parquet(?, hive_partitioning = false)"
_CELLS = Layout(missing=("", "nan", "-nan"))


def read_parquet(path: Path) -> Contents:
    import duckdb

    # DuckDB takes every path for a pattern.
    name = [glob.escape(str(path.absolute()))]
    with duckdb.connect(config=_SETTINGS) as connection:
        connection.execute("SET enable_progress_bar = false")
        schema = connection.execute(f"DESCRIBE FROM {_SOURCE}", name).fetchall()
        tallies = [Tally(_CELLS, text=column[1] in ("VARCHAR", "BLOB")) for column in schema]
        connection.execute(f"SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM {_SOURCE}", name)

        def rows() -> Iterator[tuple[str, ...]]:
            while batch := connection.fetchmany(256):
                yield from batch

        count, notes = tally_rows(tallies, rows())
    named = dict(zip(unique([column[0] for column in schema]), tallies, strict=True))
    return Contents([summary(None, count, named, notes)])
