"""The supplied data, read only as far as the report's numbers call for."""

from functools import cached_property
from pathlib import PurePosixPath

from workings.auditing.numbers.readers import ARRAYS, TEXTS, TREES, read_table
from workings.auditing.numbers.sources import Sources
from workings.auditing.numbers.stored import Sheet
from workings.auditing.numbers.words import words
from workings.core.errors import WorkingsError
from workings.profiling.tables import UNREADABLE, open_tables

MOST_FILES = 40
READ_BYTES = 1_000_000  # of data whose values are searched
COUNT_BYTES = 50_000_000  # of data whose rows are counted


class Supplied:
    """The data files that the report seems to be about, those that it names first."""

    def __init__(self, sources: Sources, report_text: str) -> None:
        self._sources, self._text = sources, report_text

    @cached_property
    def _files(self) -> list[str]:
        said = words(self._text)

        def relevance(file: str) -> tuple[bool, float]:
            own = words(file.rpartition(".")[0])
            return PurePosixPath(file).name in self._text, len(own & said) / max(1, len(own))

        return sorted(self._sources.files("data"), key=relevance, reverse=True)[:MOST_FILES]

    @cached_property
    def sheets(self) -> list[Sheet]:
        """The values of the files that are small enough to search."""
        return [sheet for file in self._within(READ_BYTES) for sheet in self._read(file)]

    @cached_property
    def row_counts(self) -> list[tuple[str, int]]:
        """Each table's file and number of rows."""
        counts = [(sheet.file, len(sheet.rows)) for sheet in self.sheets if sheet.layout == "table"]
        small = set(self._within(READ_BYTES))
        for file in self._within(COUNT_BYTES):
            for table in [] if file in small else open_tables(self._sources.root / file):
                try:
                    counts.append((file, sum(1 for _ in table.rows(fit=False))))
                except UNREADABLE:
                    continue
        return counts

    @property
    def is_one_table(self) -> bool:
        others = [f for f in self._sources.files("data") if PurePosixPath(f).suffix not in TEXTS]
        return len(self.row_counts) == 1 and set(others) <= {self.row_counts[0][0]}

    def _within(self, budget: int) -> list[str]:
        chosen = []
        for file in self._files:
            if (size := self._sources.size(file)) <= budget:
                budget -= size
                chosen.append(file)
        return chosen

    def _read(self, file: str) -> list[Sheet]:
        path = self._sources.root / file
        try:
            if tables := open_tables(path):
                return [read_table(table, file, totals=False) for table in tables]
        except WorkingsError:
            return []
        known = path.suffix.lower() in TREES | ARRAYS | TEXTS
        sheet = self._sources.sheet(file) if known else ""
        return [] if isinstance(sheet, str) else [sheet]
