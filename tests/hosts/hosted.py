"""Real hosts under the real `workings` command, cut off from the machine as in agents/trial.py."""

import json
import os
import re
import shutil

import pytest
from agents.trial import DOLLAR_A_CALL, KEY, TOOLS, Adapter, Trial, tokens
from model_server import Say

from workings.core.state import fold
from workings.store import read_events

EVOSCIENTIST = TOOLS / "evoscientist/bin/python"
MODEL = "scripted-model"


class HostTrial(Trial):
    """`programs` come from the tools folder, and `system` ones from the machine."""

    def __init__(self, server, folder, settings, programs=(), system=()):
        settings = {"model": MODEL, "base_url": "{url}/v1", "tariff": DOLLAR_A_CALL} | settings
        adapter = Adapter(settings["host"], settings, {"OPENAI_API_KEY": "{key}"}, programs)
        super().__init__(adapter, server, folder)
        self.settings |= {"offline": True, "max_cost": 1000}
        for name in system:
            if not (found := shutil.which(name)):
                pytest.skip(f"needs {name}")
            if not (self.bin / name).exists():
                (self.bin / name).symlink_to(found)

    @property
    def state(self):
        return fold(read_events(self.out / "journal.jsonl"))

    def read(self, path):
        return (self.workspace / path).read_text()

    def route_of(self, ending):
        """The steps of a run that must have ended complete, confined and exactly metered."""
        code, status = ending
        assert (code, status["state"], status["isolation"]) == (0, "complete", "sandbox"), status
        assert tokens(status) == self.server.usage
        assert status["usage"]["cost_usd"] == pytest.approx(self.server.answered)
        assert {(each.key, each.model) for each in self.server.requests} == {(KEY, MODEL)}
        assert "[4.25](../outputs/metrics.json#/mean_mass)" in self.read("report/report.md")
        assert (self.files_holding(KEY), self.survivors()) == ([], [])
        return [step["capability"] for step in status["steps"] if step["outcome"] == "done"]

    def verdicts(self):
        return [step.verdicts["contract"].result for step in self.state.steps]


def objective(request):
    """What the step that a request serves was asked for."""
    found = re.search(r"^# This step: (.+)", request.prompt, re.MULTILINE)
    return found[1] if found else ""


def is_routing(request):
    return objective(request) == "Choose the next move."


def choose(move):
    return Say(json.dumps({"next": {"move": move, "reason": f"It is the turn of {move}."}}))


def evoscientist():
    if not EVOSCIENTIST.exists():
        pytest.skip("needs EvoScientist in .tools/ or $WORKINGS_TEST_TOOLS (see .ci/hosts)")
    return {"host": "evoscientist", "host_python": str(EVOSCIENTIST)}


def checkout(host):
    """The settings of a host that is opted into by naming its checkout and its Python."""
    variable = f"WORKINGS_TEST_{host.upper()}"
    path, python = os.environ.get(variable), os.environ.get(f"{variable}_PYTHON")
    if not (path and python):
        pytest.skip(f"opt-in: set {variable} and {variable}_PYTHON (see docs/hosts.md)")
    return {"host": host, "host_path": path, "host_python": python}
