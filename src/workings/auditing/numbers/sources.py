"""The files of a workspace that can vouch for a report's numbers."""

import os
from pathlib import PurePosixPath

from workings.auditing.values.readers import SUFFIXES, TEXTS
from workings.auditing.values.sheets import MAX_VALUES
from workings.auditing.values.stored import Sheet
from workings.auditing.workspace import MAX_FILES, Role, Workspace, role, suffix
from workings.core.verdicts import Finding

MAX_RESULT_FILES = 1_000


class Sources:
    """A workspace less the report itself, its drafts, and files that hold no readable number."""

    def __init__(self, workspace: Workspace, report: str) -> None:
        self.workspace = workspace
        self._report = os.path.realpath(workspace.root / report)
        self.findings: list[Finding] = []
        if not workspace.listing.whole:
            self._warn(None, f"Only the first {MAX_FILES:,} files were searched for numbers.")

    def files(self, wanted: Role, budget: float = float("inf")) -> list[str]:
        """The smallest files of a role that fit in `budget` bytes together."""
        chosen = []
        for file in self.workspace.files(wanted):
            if self.role(file) != wanted or not self.holds(file):
                continue
            if (budget := budget - self.workspace.listing.sizes[file]) < 0:
                break
            chosen.append(file)
        return chosen

    def role(self, file: str) -> Role:
        found, kind, stem = role(file), suffix(file), PurePosixPath(file).stem.lower()
        # A draft of the report would vouch for every number in it.
        draft = kind == ".md" and ("report" in stem or "draft" in stem)
        usable = {"result": kind in SUFFIXES and not draft, "paper": kind in TEXTS}
        return found if usable.get(found, True) else "other"

    def holds(self, file: str) -> bool:
        """False for a path that leads out of the workspace or to the report itself."""
        inside = self.workspace.holds(file)
        return inside and os.path.realpath(self.workspace.root / file) != self._report

    def results(self) -> list[Sheet]:
        """The result files that can be read. Each of the others leaves a warning."""
        advice = "Save the values that the report cites in a small JSON or CSV file."
        sheets: list[Sheet] = []
        total, files = 0, self.files("result")
        for count, file in enumerate(files):
            if total >= MAX_VALUES or count == MAX_RESULT_FILES:
                limit = f"{MAX_RESULT_FILES:,} files or {MAX_VALUES:,} values"
                skipped = f"This and {len(files) - count - 1:,} larger result files"
                self._warn(file, f"{skipped} were not searched: the limit is {limit}. {advice}")
                break
            if isinstance(sheet := self.workspace.read(file), str):
                self._warn(file, f"Not searched for the report's numbers: {sheet}. {advice}")
            else:
                sheets.append(sheet)
                total += len(sheet.values)
        return sheets

    def _warn(self, file: str | None, message: str) -> None:
        self.findings.append(
            Finding(kind="unread_file", severity="warning", file=file, message=message)
        )
