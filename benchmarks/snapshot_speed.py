"""An unchanged snapshot of 10,000 files, against `git status` on the same tree. Target: 3 times."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workings.store import Store

FILES, FOLDERS, ROUNDS, TARGET = 10_000, 100, 21, 3.0


def seconds(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def main():
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        workspace = root / "workspace"
        for number in range(FILES):
            file = workspace / "outputs" / str(number % FOLDERS) / f"{number}.txt"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{number:>999}\n")
        time.sleep(2.5)  # Neither tool trusts the timestamps of a fresh file.

        def git(*arguments):
            where = ["--git-dir", root / "git", "--work-tree", workspace]
            who = ["-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "gc.auto=0"]
            subprocess.run(["git", *where, *who, *arguments], check=True, capture_output=True)

        git("init")
        git("add", "--all")
        git("commit", "--message", "All")
        store = Store(root / "store")
        first = seconds(lambda: store.snapshot(workspace))
        pairs = [
            (seconds(lambda: store.snapshot(workspace)), seconds(lambda: git("status")))
            for _ in range(ROUNDS)
        ]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    print(f"first snapshot {first:.2f} s; unchanged {ours * 1e3:.0f} ms")
    print(f"git status {theirs * 1e3:.0f} ms; ratio {ours / theirs:.2f} (target {TARGET:g})")
    return int(ours / theirs > TARGET)


if __name__ == "__main__":
    sys.exit(main())
