"""How long `workings audit` takes on real studies, through the command. Target: under 2 s each.

Usage: python benchmarks/audit_speed.py [FOLDER_OF_WORKSPACES]

Times are CPU time, start-up included, which other work on the machine affects less than wall time.
"""

import os
import subprocess
import sys
from pathlib import Path

TARGET_SECONDS = 2.0
REPEATS = 3
DEFAULT = Path(__file__).resolve().parents[2] / "shared/data/reports/workspaces"


def spent() -> float:
    times = os.times()
    return times.children_user + times.children_system


def seconds(workspace: Path) -> float:
    command = [sys.executable, "-m", "workings", "audit", str(workspace), "--json"]
    before = spent()
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode > 1 or not done.stdout:
        sys.exit(f"The audit of {workspace} failed:\n{done.stderr.decode()}")
    return spent() - before


def main() -> int:
    folder = Path(sys.argv[1]) if sys.argv[1:] else DEFAULT
    workspaces = sorted(path for path in folder.glob("*") if path.is_dir())
    if not workspaces:
        sys.exit(f"There are no workspaces in {folder}. Name a folder of them.")
    slowest = 0.0
    for workspace in workspaces:
        best = min(seconds(workspace) for _ in range(REPEATS))
        slowest = max(slowest, best)
        print(f"{best:5.2f} s  {workspace.name}")
    print(f"Slowest: {slowest:.2f} s (best of {REPEATS}); target {TARGET_SECONDS:g} s")
    return int(slowest >= TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
