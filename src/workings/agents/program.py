"""An agent's command line, resolved on this machine and made runnable in the sandbox."""

import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from workings.core.errors import WorkingsError
from workings.core.paths import typed_path
from workings.sandbox import Sandbox, program_paths

# Inside the sandbox these name the run's environment, not a version manager's shim.
_RUN_PYTHON = ("python", "python3")


def split(line: str) -> list[str]:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise WorkingsError(f"--agent-command {line!r} is not a shell line: {error}.") from None
    if not words:
        raise WorkingsError("--agent-command is empty. Give the command that runs your agent.")
    return words


def anchor(line: str) -> str:
    """The line with each file that it names made absolute, since it will run in the workspace."""
    program, *arguments = split(line)
    words = [_absolute(program) if "/" in program else program, *map(_absolute, arguments)]
    return shlex.join(words)


def _absolute(word: str) -> str:
    path = typed_path(word)
    return os.path.abspath(path) if os.path.isfile(path) else word  # noqa: PTH100, PTH113


@dataclass(frozen=True)
class Program:
    """`paths` is what the sandbox must show: the installation, and the files the line names."""

    command: tuple[str, ...]
    paths: tuple[Path, ...]

    @classmethod
    def find(cls, line: str, remedy: str) -> Self:
        name, *arguments = split(line)
        named = [Path(word) for word in arguments if os.path.isabs(word) and os.path.isfile(word)]  # noqa: PTH113, PTH117
        if name in _RUN_PYTHON:
            return cls((name, *arguments), tuple(named))
        if not (found := shutil.which(name)):
            raise WorkingsError(f"The program {name!r} is missing or not executable. {remedy}")
        program = Path(found).absolute()
        real = program.resolve()
        # Codex's own installer keeps helper programs around the binary.
        packages = [path for path in real.parents[:2] if (path / "codex-package.json").is_file()]
        named += packages
        # The sandbox shows a lone link as a plain file, from where a package misses its modules.
        if packages or "node_modules" in real.parts:
            program = real
        return cls((str(program), *arguments), (*program_paths(Path(found)), *named))

    def inside(self, sandbox: Sandbox) -> Sandbox:
        """The sandbox with this program visible, and its interpreter on the PATH."""
        folders = dict.fromkeys(str(path.parent) for path in self.paths if path.name == "node")
        own, _, system = sandbox.env["PATH"].partition(":")
        return sandbox.plus(env={"PATH": ":".join([own, *folders, system])}, readable=self.paths)
