import json
import os
import pty
import select
import subprocess
import time

import pytest
from scripted import cli, command, route

import workings
from workings import WorkingsError
from workings.api.runs import decide_gate


def test_with_no_terminal_the_run_saves_and_prints_the_commands(bench):
    done = cli(*bench.arguments("--json"))
    assert (done.returncode, json.loads(done.stdout)["state"]) == (3, "waiting")
    for text in ("Yield differs by plot.", "workings approve run", "workings revise run"):
        assert text in done.stderr
    journal = (bench.out / "journal.jsonl").read_bytes()
    assert cli("resume", "run").returncode == 3
    assert (bench.out / "journal.jsonl").read_bytes() == journal

    assert cli("revise", "run", "Use the median [too].").returncode == 0
    assert cli("resume", "run").returncode == 3
    assert "Use the median [too]." in bench.prompt(2)
    assert cli("approve", "run").returncode == 0
    done = cli("resume", "run")
    assert done.returncode == 0
    assert done.stdout.splitlines()[-1] == "Report: run/workspace/report/report.md"
    assert "Use the median [too]." in bench.prompt(4), "feedback lasts for the whole study"


def test_a_failed_plan_still_waits_for_its_gate(bench):
    status = bench.agent(plan="exit 1").run(approve="human")
    assert (status.state, route(status)) == ("waiting", [("plan", "failed")] * 2)


def test_a_decision_needs_a_waiting_gate_and_the_version_that_was_seen(bench):
    bench.run(approve="human")
    with pytest.raises(WorkingsError, match="Say what to change"):
        workings.revise(bench.out, "  ")
    workings.revise(bench.out, "Again.")
    with pytest.raises(WorkingsError, match="not waiting"):
        workings.approve(bench.out)
    workings.resume(bench.out)
    with pytest.raises(WorkingsError, match="moved on"):
        decide_gate(bench.out, None, version=1)


def test_an_agent_cannot_approve_itself(bench, sandbox):
    status = bench.agent(plan="workings approve .. || touch refused; good_plan").run(
        approve="human"
    )
    assert status.state == "waiting"
    assert (bench.workspace / "refused").exists()


def at_a_terminal(arguments, *dialogue):
    """Runs the command on a pseudo-terminal, typing each answer once its question has shown."""
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        command(*arguments), stdin=theirs, stdout=theirs, stderr=theirs, env=env
    ) as process:
        screen, seen, turns, give_up = b"", 0, list(dialogue), time.monotonic() + 120
        while select.select([ours], [], [], 0.2)[0] or process.poll() is None:
            if time.monotonic() > give_up:
                process.kill()
            if select.select([ours], [], [], 0)[0]:
                screen += os.read(ours, 65536)
            if turns and turns[0][0].encode() in screen[seen:]:
                seen = len(screen)
                os.write(ours, turns.pop(0)[1].encode())
    os.close(ours)
    os.close(theirs)
    return process.returncode, screen.decode()


def test_at_a_terminal_a_person_revises_and_then_approves(bench):
    bench.agent(plan="touch code/peek.py; echo '[bold]reading'; sleep 1; good_plan")
    dialogue = [
        ("(s)top", "what\n"),
        ("(s)top", "r\n"),
        ("change", "Add a test.\n"),
        ("(s)top", "A\n"),
    ]
    code, screen = at_a_terminal(bench.arguments(), *dialogue)
    assert code == 0
    for text in ("Limits: 30 steps, 2h", "[bold]reading", "added: code/peek.py", "Yield differs"):
        assert text in screen
    assert "Add a test." in bench.prompt(2)
    assert screen.rstrip().endswith("report/report.md")


@pytest.mark.parametrize("keys", ["stop\n", "\x04"])
def test_stopping_at_a_gate_keeps_it_for_later(bench, keys):
    code, _ = at_a_terminal(bench.arguments(), ("(s)top", keys))
    assert (code, workings.status(bench.out).stop_reason) == (130, "user")
    status = workings.resume(bench.out)
    assert (status.state, len(status.steps)) == ("waiting", 1)
