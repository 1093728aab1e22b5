import json
import random
import subprocess
import sys

import pytest

import workings

PROSE = (
    "# Growth of seedlings\n\nWe measured seedlings in three soils and related their height to "
    "the water that they were given. Every row of the supplied table was used, and nothing was "
    "tuned after the results had been seen.\n\n"
)
HEAD = """import csv, json, random, statistics as st, time
rows = list(csv.DictReader(open("data/plants.csv")))
height, water = ([float(row[name]) for row in rows] for name in ("height", "water"))
"""


def plants():
    chance = random.Random(1)
    lines = ["id,sown,soil,water,height,rating,died,note"]
    for index in range(60):
        water = chance.uniform(1, 9)
        cells = (
            index + 1,
            f"2021-{1 + index // 20:02}-{1 + index % 20:02}",
            chance.choice(["clay", "loam", "sand"]),
            f"{water:.2f}",
            f"{10 + 2 * water + chance.gauss(0, 3):.1f}",
            chance.randint(1, 5),
            int(chance.random() < 0.3),
            "" if index % 7 == 0 else "x" * chance.randint(1, 90) + str(index),
        )
        lines.append(",".join(map(str, cells)))
    return "\n".join(lines) + "\n"


class Seedlings:
    """A small study of someone else's: real data, real code, and a report that links to it."""

    def __init__(self, root, *, confined):
        self.root, self.confined = root, confined
        for folder in ("outputs", "report/images"):
            (root / folder).mkdir(parents=True)
        self.write("data/plants.csv", plants())

    def write(self, file, content):
        path = self.root / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def say(self, text):
        return self.write("report/report.md", PROSE + text + "\n")

    def compute(self, results, before="", head=HEAD):
        """Runs code that saves these expressions, and cites each of them."""
        entries = "".join(f'    "{name}": {value},\n' for name, value in results.items())
        saving = 'json.dump(results, open("outputs/results.json", "w"))\n'
        self.write("code/analyse.py", f"{head}{before}\nresults = {{\n{entries}}}\n{saving}")
        self.write("code/run.sh", "python code/analyse.py\n")
        subprocess.run([sys.executable, "code/analyse.py"], cwd=self.root, check=True)
        return self.cite()

    def cite(self, **edits):
        stored = json.loads((self.root / "outputs/results.json").read_text()) | edits
        self.write("outputs/results.json", json.dumps(stored))
        link = "- It came to [{1:.6g}](../outputs/results.json#/{0})."
        return self.say("\n".join(link.format(*item) for item in stored.items()))

    def audit(self, **options):
        return workings.audit(self.root, **options)

    def replay(self, **options):
        return self.audit(replay=True, **{"sandbox": self.confined} | options)

    def found(self):
        return [(each.kind, each.severity) for each in self.audit().findings]

    def contents(self):
        files = (path for path in self.root.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


@pytest.fixture
def seedlings(tmp_path, has_sandbox):
    return Seedlings(tmp_path / "study", confined=has_sandbox)
