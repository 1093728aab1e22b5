"""The command adapter, on a small shell script."""

from dataclasses import replace

import pytest
from agents.stand_in import StandIn, kind


@pytest.fixture
def program(tmp_path, monkeypatch):
    return StandIn("command", tmp_path, monkeypatch, agent_command="command")


def test_a_failure_quotes_the_last_complaints_and_all_is_kept(program):
    reply = program.work("echo half; seq 30 >&2; exit 3")
    assert (reply.text, kind(reply)) == ("half\n", "crash")
    assert reply.failure.message == "exit status 3. " + "\n".join(map(str, range(11, 31)))
    assert len((program.folder / "agent.log").read_text().splitlines()) == 31


def test_a_long_prompt_with_a_lone_surrogate_arrives_whole(program):
    work, long = program.agent.work, "a" * 500_000
    program.agent.work = lambda call: work(replace(call, prompt=f"{long}\udcff"))
    assert program.work("cat").text == f"{long}?"
