"""An agent that only counts the rows of each supplied CSV file: `--agent counter.py`."""

import json

from workings.agents import Call, Metering, Reply
from workings.core.settings import AgentChoice

COUNT = """import csv, json, pathlib
rows = {p.stem: len(list(csv.DictReader(p.open()))) for p in pathlib.Path("data").glob("*.csv")}
json.dump({"rows": rows}, open("outputs/counts.json", "w"))
"""
INTRODUCTION = """# Row counts

This report counts the rows below the header of each supplied table. No language model was used, and
it makes no attempt to answer the question. Each count links to the file in which it is stored.

"""


class Agent:
    metering: Metering = "live"  # It would report each model call to `call.harness.spend`.
    priced = True
    trusted = False

    def __init__(self, choice: AgentChoice) -> None:
        self.choice = choice

    def work(self, call: Call) -> Reply:
        (call.workspace / "code/count.py").write_text(COUNT)
        (call.workspace / "code/run.sh").write_text("python code/count.py\n")
        call.harness.execute(["bash", "code/run.sh"])
        counts = json.loads((call.workspace / "outputs/counts.json").read_text())["rows"]
        lines = [
            f"- `{name}` has [{rows}](../outputs/counts.json#/rows/{name}) rows.\n"
            for name, rows in counts.items()
        ]
        (call.workspace / "report/report.md").write_text(INTRODUCTION + "".join(lines))
        return Reply("The rows are counted.")
