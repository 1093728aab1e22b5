"""Stores a small grid and its archive, for tests that a format stays readable.

Usage, in tests/: python -m bench.store_grid bench/fixtures/grid-N

Run it once for each new format, and keep the older folders. The model and the judge are scripts.
"""

import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.checkouts import FORK, QUICK, WRITE, invoke, reply, researchclaw, write
from bench.conftest import DOLLAR_A_CALL
from model_server import ModelServer, Say, Shell, turns

KEPT = ("grid.json", "archive.jsonl", "journal.jsonl", "score.json", "judging.jsonl")


def script(request):
    if request.model == "umpire":
        return reply(reason="", score=next(GRADES))
    return turns(Shell(WRITE), Say("Done."))(request)


def main(target):
    with TemporaryDirectory(prefix="farm-") as root, ModelServer(script) as server:
        os.chdir(root)
        address = f'base_url = "{server.serve()}/v1"\n{DOLLAR_A_CALL}'
        files = {"judge.toml": f'model = "umpire"\n{address}', "model.toml": address}
        write(root, files | {"direct.toml": QUICK, "fork.toml": FORK})
        agent = ["--agent", "api", "--model", "hand", "--config", "model.toml", "--offline"]
        judge = ["--judge", "judge.toml", "--draws", 1, "--max-judge-cost", 5]
        arms = ["--arm", "direct.toml", "--arm", "fork.toml", "--jobs", 1]
        done = invoke("bench", researchclaw(Path("tasks")), "--out", "grid", *agent, *judge, *arms)
        assert done.exit_code == invoke("archive", "grid").exit_code == 0, done.stderr
        for path in (path for name in KEPT for path in Path("grid").rglob(name)):
            copy = target / path.relative_to("grid")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


GRADES = iter([30, 30, 50, 50])

if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
