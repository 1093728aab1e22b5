"""The host that docs/hosts.md gives as its example, and the shipped hosts' descriptions."""

import re
import sys
from importlib import import_module
from pathlib import Path

import pytest
from hosts.hosted import HostTrial, choose, is_routing
from model_server import ModelServer, Say

from workings.recipes import load_recipe

MANUAL = Path(__file__).parents[2] / "docs/hosts.md"
REPORT = """# The mass of the birds

This draft has no result yet. The supplied table lists a few birds with the mass of each, and their
plain average would answer the question. The sample is tiny, so it would describe only these birds.
"""


@pytest.mark.parametrize(("recipe", "step", "calls"), [("n0", "native", 1), ("r3", "draft", 2)])
def test_the_manuals_example_runs(tmp_path, recipe, step, calls):
    for text, name in re.findall(r"```\w+\n(# (mine\.\w+)\n.*?)```", MANUAL.read_text(), re.DOTALL):
        (tmp_path / name).write_text(text)
    with (
        ModelServer(lambda asked: choose("finish") if is_routing(asked) else Say(REPORT)) as server,
        HostTrial(server, tmp_path, {"host": "workings"}) as trial,
    ):
        flags = ("--recipe", recipe, "--host", "mine.toml", "--host-python", sys.executable)
        _, status = trial.command("run", trial.task, "--out", trial.out, *flags)
    assert [(each["capability"], each["outcome"]) for each in status["steps"]] == [(step, "done")]
    assert status["usage"]["cost_usd"] == pytest.approx(calls)
    assert REPORT.partition("\n")[2] in trial.read("report/report.md")


@pytest.mark.parametrize("host", ["evoscientist", "agentlab", "ark"])
def test_a_shipped_host_lists_what_its_bridge_can_invoke(host):
    bridge = import_module(f"workings.hosts.bridges.{host}")
    own = bridge.PHASES if host == "agentlab" else bridge.ROLES
    recipe = load_recipe("r3", host)
    assert set(recipe.capabilities) == {*own, "native", "route"}
    assert {each.role for each in recipe.capabilities.values()} == {"host"}
    assert recipe.writer in recipe.onward(recipe.start)
