"""Which files of a workspace count as results, data, code and task, and reading them safely."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Literal

from workings.auditing.numbers.readers import SUFFIXES, TEXTS, read_sheet, read_text
from workings.auditing.numbers.sheets import MAX_VALUES
from workings.auditing.numbers.stored import Sheet
from workings.core.errors import WorkingsError
from workings.core.verdicts import Finding

MAX_FILES = 20_000
MAX_RESULT_FILES = 1_000
_MAX_DATA_ENTRIES = 2_000  # listed of any one folder of data

Role = Literal["result", "data", "code", "task", "paper"]
_TASK_FILES = {"task.md", "instructions.md", "task_info.json"}
_RESULT_FOLDERS = {"outputs", "output", "results"}
_SKIPPED_FOLDERS = {"notes", "node_modules", "__pycache__", "site-packages"}
_CODE = {".py", ".r", ".jl", ".m", ".sh", ".sql", ".do", ".c", ".cpp", ".js", ".ts", ".rs", ".go"}
_SETTINGS = {".yaml", ".yml", ".toml", ".cfg", ".ini"}


class Sources:
    """A workspace's files by role, smallest first. Each is read at most once."""

    def __init__(self, workspace: Path, report: Path) -> None:
        self.root = workspace.resolve()
        self._report = report.resolve()
        self.findings: list[Finding] = []
        self._sheets: dict[str, Sheet | str] = {}
        self._files: dict[Role, list[tuple[int, str]]] = {}
        for count, file in enumerate(self._walk()):
            if count == MAX_FILES:
                self._warn(None, f"Only the first {MAX_FILES:,} files were searched for numbers.")
                break
            if (role := self.role(file)) and (path := self.locate(file)) and path.is_file():
                self._files.setdefault(role, []).append((path.stat().st_size, file))

    def files(self, role: Role, budget: float = float("inf")) -> list[str]:
        """The smallest files of a role that fit in `budget` bytes together."""
        chosen = []
        for size, file in sorted(self._files.get(role, [])):
            if (budget := budget - size) < 0:
                break
            chosen.append(file)
        return chosen

    def role(self, file: str) -> Role | None:
        path = PurePosixPath(file.lower())
        folders, suffix = path.parts[:-1], path.suffix
        if any(part.startswith(".") for part in path.parts) or _SKIPPED_FOLDERS & set(folders):
            return None
        if not folders and path.name in _TASK_FILES:
            return "task"
        if folders[:1] == ("data",):
            return "data"
        if folders[:1] in (("related_work",), ("papers",)):
            return "paper" if suffix in TEXTS else None
        if suffix in _CODE:
            return "code"
        if _RESULT_FOLDERS & set(folders):
            # A draft of the report would vouch for every number in it.
            draft = suffix == ".md" and ("report" in path.stem or "draft" in path.stem)
            return "result" if suffix in SUFFIXES and not draft else None
        if suffix in _SETTINGS or (folders[:1] == ("code",) and suffix == ".json"):
            return "code"
        return "result" if suffix in SUFFIXES - {".md"} else None

    def locate(self, file: str) -> Path | None:
        """The file's path, unless it leads out of the workspace or to the report itself."""
        parts = PurePosixPath(file).parts
        if not parts or ".." in parts or parts[0] == "/" or "\0" in file:
            return None
        path = self.root / file
        real = Path(os.path.realpath(path))
        # Large supplied data is linked into data/ rather than copied.
        allowed = real.is_relative_to(self.root) or parts[0] == "data"
        return path if allowed and real != self._report else None

    def size(self, file: str) -> int:
        return (self.root / file).stat().st_size

    def text(self, file: str) -> str:
        """The text of one of `files`; empty if it has none."""
        try:
            return read_text(self.root / file) or ""
        except OSError:
            return ""

    def exists(self, file: str) -> bool:
        return os.path.exists(self.root / file)  # noqa: PTH110 (too long a name must not raise)

    def sheet(self, file: str) -> Sheet | str:
        """A file's values, or the reason that they cannot be read."""
        if file not in self._sheets:
            path = self.locate(file)
            try:
                self._sheets[file] = read_sheet(path, file) if path else "it is out of bounds"
            except WorkingsError as error:
                self._sheets[file] = str(error)
        return self._sheets[file]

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
            if isinstance(sheet := self.sheet(file), str):
                self._warn(file, f"Not searched for the report's numbers: {sheet}. {advice}")
            else:
                sheets.append(sheet)
                total += len(sheet.values)
        return sheets

    def _warn(self, file: str | None, message: str) -> None:
        self.findings.append(
            Finding(kind="unread_file", severity="warning", file=file, message=message)
        )

    def _walk(self) -> Iterator[str]:
        """Breadth first, so that a huge data folder cannot crowd out the results."""
        folders, seen = [""], {os.path.realpath(self.root)}
        for folder in folders:
            try:
                with os.scandir(self.root / folder) as listing:
                    entries = sorted(listing, key=lambda entry: entry.name)
            except OSError:
                continue
            if folder and any(entry.name == "pyvenv.cfg" for entry in entries):
                continue
            for entry in entries[: _MAX_DATA_ENTRIES if folder.startswith("data/") else None]:
                file = folder + entry.name
                if entry.name.startswith(".") or entry.name in _SKIPPED_FOLDERS:
                    continue
                if not os.path.isdir(entry.path):  # noqa: PTH112 (a link loop must not raise)
                    yield file
                elif (real := os.path.realpath(entry.path)) not in seen and self.locate(file):
                    seen.add(real)
                    folders.append(file + "/")
