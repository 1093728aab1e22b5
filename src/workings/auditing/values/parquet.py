"""Opening a Parquet file, through DuckDB."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from workings.core.errors import WorkingsError
from workings.core.text import printable


@contextmanager
def open_parquet(path: Path) -> Iterator[tuple[Any, str]]:
    """A database, and the name by which it reads the file. Its errors become WorkingsError."""
    import duckdb

    name = str(path.absolute())
    if printable(name) != name:
        raise WorkingsError("its path is not plain text")
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            database.execute("SET enable_progress_bar = false")
            yield database, glob.escape(name)  # DuckDB takes every path for a pattern
    except duckdb.Error as error:
        reason = str(error).partition("\n")[0]
        raise WorkingsError(f"it is not a Parquet table that can be used ({reason})") from error
