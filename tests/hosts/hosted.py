"""Real hosts under the real `workings` command, cut off from the machine as in agents/trial.py."""

import os
import shutil
from pathlib import Path

import pytest
from agents.trial import DOLLAR_A_CALL, Adapter, Trial

EVOSCIENTIST = Path(
    os.environ.get("WORKINGS_TEST_EVOSCIENTIST")
    or Path(__file__).parents[2] / ".tools/evoscientist/bin/python"
)
MODEL = "scripted-model"


def host_trial(server, folder, settings, programs=(), system=()):
    """`programs` come from the tools folder, and `system` ones from the machine."""
    settings = {"model": MODEL, "base_url": "{url}/v1", "tariff": DOLLAR_A_CALL} | settings
    adapter = Adapter(settings["host"], settings, {"OPENAI_API_KEY": "{key}"}, programs)
    trial = Trial(adapter, server, folder)
    trial.settings |= {"offline": True, "max_cost": 1000, "deadline": "20m"}
    for name in system:
        if not (found := shutil.which(name)):
            pytest.skip(f"needs {name}")
        if not (trial.bin / name).exists():
            (trial.bin / name).symlink_to(found)
    return trial


def evoscientist():
    if not EVOSCIENTIST.exists():
        pytest.skip("needs EvoScientist (see .ci/hosts)")
    return {"host": "evoscientist", "host_python": str(EVOSCIENTIST)}


def checkout(host):
    """The settings of a host that is opted into by naming its checkout and its Python."""
    variable = f"WORKINGS_TEST_{host.upper()}"
    path, python = os.environ.get(variable), os.environ.get(f"{variable}_PYTHON")
    if not (path and python):
        pytest.skip(f"opt-in: set {variable} and {variable}_PYTHON (see docs/hosts.md)")
    return {"host": host, "host_path": path, "host_python": python}
