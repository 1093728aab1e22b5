"""`--help` and `status`, against the bare import of typer, rich and pydantic. Target: 3 times."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS, TARGET = 15, 3.0
STORED = Path(__file__).parents[1] / "tests" / "fixtures" / "run-format-1.tar.xz"


def seconds(*arguments):
    started = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - started


def main():
    with tempfile.TemporaryDirectory() as scratch:
        shutil.unpack_archive(STORED, scratch)
        commands = {
            "imports": ("-c", "import typer, rich.console; from pydantic import BaseModel"),
            "--help": ("-m", "workings", "--help"),
            "status": ("-m", "workings", "status", f"{scratch}/run"),
        }
        rounds = [[seconds(*each) for each in commands.values()] for _ in range(ROUNDS)]
    medians = dict(zip(commands, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    for name, taken in medians.items():
        print(f"{name}: {taken * 1e3:.0f} ms, {taken / medians['imports']:.2f} times the imports")
    return int(max(medians.values()) > TARGET * medians["imports"])


if __name__ == "__main__":
    sys.exit(main())
