"""One run of the real `workings` command against the scripted model, cut off from the machine.

It has an empty environment, a fresh home, a dummy key and a network of its own.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

import pytest
from agents import loopback
from model_server import Say, Shell

import workings
from workings.sandbox import probe

KEY = "dummy-key-0123456789-of-the-user"
TOOLS = Path(os.environ.get("WORKINGS_TEST_TOOLS") or Path(__file__).parents[2] / ".tools")
# At this tariff every scripted call costs one dollar.
DOLLAR_A_CALL = {"input": 500, "cached": 250, "output": 6000}

# Tests of gates and conversations use this, so that they depend on no shipped recipe.
GATED = Path(__file__).with_name("recipe") / "gated.toml"

THOUGHT = Say("A first thought.")
ANALYSE = Shell(r"""mkdir -p code outputs report/images
cat > code/mean.py <<'END'
import csv, json, statistics
masses = [float(row["mass"]) for row in csv.DictReader(open("data/birds.csv"))]
json.dump({"mean_mass": statistics.mean(masses)}, open("outputs/metrics.json", "w"))
END
echo 'python code/mean.py' > code/run.sh
workings exec -- bash code/run.sh""")
WRITE = Shell("""cat > report/report.md <<'END'
# The mass of the birds

The mean mass of the birds in the supplied table is
[4.25](../outputs/metrics.json#/mean_mass) kg. It is the plain average of the mass column, and
no row was left out. The sample is tiny, so the figure describes these birds and no others.
END""")
DONE = Say("All done.")


@dataclass(frozen=True)
class Adapter:
    """One way to run an agent. `settings` and `env` may hold {url}, {key} and {tools}."""

    name: str
    settings: Mapping[str, str]
    env: Mapping[str, str] = field(default_factory=dict)
    programs: tuple[str, ...] = ()
    """What it needs in the tools folder's node_modules/.bin."""
    modules: tuple[str, ...] = ()
    start_seconds: float = 0.0
    """What a CLI that is slow to start needs before its first request."""

    def require(self):
        for program in self.programs:
            if not (TOOLS / "node_modules/.bin" / program).exists():
                pytest.skip(f"needs {program} in .tools/ or $WORKINGS_TEST_TOOLS (see .ci/agents)")
        for module in self.modules:
            if not find_spec(module):
                pytest.skip(f"needs the Python package {module}")
        if not loopback.available():
            pytest.skip("needs a network namespace (unshare --net)")
        if problem := probe():
            pytest.skip(f"needs a sandbox: {problem}")


class Trial:
    """`task`, `settings` and `env` may be changed before any command."""

    def __init__(self, adapter, server, folder):
        adapter.require()
        self.adapter, self.server, self.folder = adapter, server, folder
        self.out, self.home, self.bin = folder / "run", folder / "user", folder / "bin"
        self.task, self.workspace = folder / "task", self.out / "workspace"
        self.stderr = ""
        self._processes = []
        for path in (self.home, self.bin, folder / "task/data"):
            path.mkdir(parents=True)
        (folder / "task/task.md").write_text("What is the mean mass of the birds?\n")
        (folder / "task/data/birds.csv").write_text("bird,mass\na,3.0\nb,4.5\nc,5.25\n")
        # Only the adapter's own programs are on the PATH, never a CLI of the machine's.
        for program in adapter.programs:
            (self.bin / program).symlink_to((TOOLS / "node_modules/.bin" / program).resolve())
        for program in ("node", "bwrap", "git", "sh", "bash"):
            own = TOOLS / "node_modules/.bin" / program
            if not (self.bin / program).exists() and (
                found := shutil.which(own) or shutil.which(program)
            ):
                (self.bin / program).symlink_to(Path(found).resolve())
        self.settings = {"approve": "auto", "deadline": "20m", **_filled(adapter.settings)}
        self.env = {"PATH": str(self.bin), "HOME": str(self.home), **_filled(adapter.env)}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
            process.communicate()

    def start(self, *arguments):
        return self.start_python("-m", "workings", *arguments, "--json")

    def start_python(self, *arguments):
        config = self.folder / "workings.toml"
        config.write_text("".join(f"{k} = {_toml(v)}\n" for k, v in self.settings.items()))
        process = loopback.start(
            self.server,
            [sys.executable, *arguments],
            env=self.env,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self._processes.append(process)
        return process

    def finish(self, process):
        """The exit status, and the JSON that was printed."""
        printed, self.stderr = process.communicate(timeout=1500)
        print(self.stderr)
        return process.returncode, json.loads(printed) if printed.strip() else None

    def command(self, *arguments):
        return self.finish(self.start(*arguments))

    def start_run(self, recipe="direct", **settings):
        self.settings |= settings
        return self.start("run", self.task, "--out", self.out, "--recipe", recipe)

    def run(self, recipe="direct", **settings):
        return self.finish(self.start_run(recipe, **settings))

    def resume(self, *flags):
        return self.command("resume", self.out, *flags)

    def revise(self, feedback):
        """Sends the waiting step back, and resumes."""
        workings.revise(self.out, feedback)
        return self.resume()

    def failures(self):
        """Each provider failure and failed step in the journal, in order."""
        found = []

        def collect(value):
            if "kind" in value and "retry_after" in value:
                found.append(value)
            return value

        for line in (self.out / "journal.jsonl").read_text().splitlines():
            json.loads(line, object_hook=collect)
        return found

    def files_holding(self, text):
        files = [path for path in self.out.rglob("*") if path.is_file() and not path.is_symlink()]
        return [path for path in files if text.encode() in path.read_bytes()]

    def survivors(self):
        """The command lines of live processes that work in this trial's run."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (process / "cwd").readlink().is_relative_to(self.out):
                    found.append((process / "cmdline").read_text())
        return found

    def wait_for(self, condition):
        deadline = time.monotonic() + 300 + self.adapter.start_seconds
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.05)


def tokens(status):
    return {name: count for name, count in status["usage"].items() if name.endswith("_tokens")}


def _filled(values):
    words = {"{url}": loopback.URL, "{key}": KEY, "{tools}": str(TOOLS)}
    filled = dict(values)
    for word, meaning in words.items():
        filled = {
            k: v.replace(word, meaning) if isinstance(v, str) else v for k, v in filled.items()
        }
    return filled


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name} = {_toml(inner)}" for name, inner in value.items()) + "}"
    return json.dumps(value)
