"""Whether the memory of `workings bench` stays flat over a grid of 1,000 cells.

Usage: python benchmarks/grid_memory.py [CELLS]. Linux only. Exits 1 above the target.

Each cell is a real run of one step, whose agent is a shell script. Memory is the resident size of
the command and the server that forks its workers. A worker ends with its cell.
"""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from bench.checkouts import Farm, researchclaw
from scripted import command

from workings.sandbox import probe

TARGET = 1.10
TASKS, ARMS = 25, 2


def resident_mb(pid: int | str) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def lasting_mb(pid: int) -> float:
    children = subprocess.check_output(["pgrep", "-P", str(pid)], text=True).split()
    return sum(map(resident_mb, [pid, *children]))


def main() -> int:
    seeds = max(int(sys.argv[1]) // (TASKS * ARMS), 1) if sys.argv[1:] else 20
    cells, start = TASKS * ARMS * seeds, time.monotonic()
    # While its last cell works, the command is sure to be there to measure.
    marks, sizes, done = (cells // 10, cells - 2), {}, 0
    with TemporaryDirectory() as root:
        farm = Farm(Path(root), confined=probe() is None)
        researchclaw(farm.checkout, [f"Farm_{number:03}" for number in range(TASKS)])
        more = [*farm.script(), "--arm", f"{farm.recipe},name=twin", "--seeds", seeds]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command(*farm.arguments(*more)), cwd=root, **pipes) as grid:
            for line in grid.stderr:
                done += bool(re.search(r"seed \d+: unjudged", line))
                if done in marks and done not in sizes:
                    sizes[done] = lasting_mb(grid.pid), resident_mb(grid.pid)
            _, status, usage = os.wait4(grid.pid, 0)
    if status or done != cells:
        sys.exit(f"Only {done} of {cells} cells ran.")
    (early, own), (late, _) = sizes.values()
    flat, peak = late / early, usage.ru_maxrss * 1024 / 1e6 / own
    print(f"{cells:,} cells in {time.monotonic() - start:.0f} s")
    print(f"After cell {marks[0]}: {early:.1f} MB. After cell {marks[1]}: {late:.1f} MB.")
    print(f"Ratio {flat:.3f}; the command's peak, with its summary, {peak:.3f} (at most {TARGET})")
    return int(max(flat, peak) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
