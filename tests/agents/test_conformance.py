"""What every adapter owes, tried through the real command and the agent's real program."""

import signal
import time

import pytest
from agents.adapters import ADAPTERS
from agents.trial import ANALYSE, DOLLAR_A_CALL, DONE, KEY, PLAN, WRITE, Trial, tokens
from model_server import (
    BAD_KEY,
    NO_QUOTA,
    OUTAGE,
    OVERFLOW,
    ModelServer,
    Refuse,
    Say,
    Shell,
    Stall,
    rate_limit,
    turns,
)

WHOLE = turns(ANALYSE, WRITE, DONE)
LOOK_AROUND = Shell(
    "{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; } > seen.txt 2>/dev/null; "
    "command -v python > python.txt; setsid sleep 600 > /dev/null 2>&1 &"
)


@pytest.fixture(params=[pytest.param(one, id=one.name, marks=one.marks) for one in ADAPTERS])
def trial(request, tmp_path):
    with ModelServer() as server, Trial(request.param, server, tmp_path) as trial:
        yield trial


def study(request):
    if "JSON Schema" in request.prompt:
        return PLAN
    if "Carry out the plan" in request.prompt:
        return turns(ANALYSE, LOOK_AROUND, DONE)(request)
    return turns(WRITE, DONE)(request)


def test_a_whole_study_is_metered_and_leaves_no_key_and_no_process(trial):
    trial.server.script = study
    code, status = trial.run("study", tariff=DOLLAR_A_CALL, max_cost=100)

    assert (code, status["state"], status["isolation"]) == (0, "complete", "sandbox")
    assert [step["outcome"] for step in status["steps"]] == ["done"] * 3
    assert "4.25" in (trial.workspace / "report/report.md").read_text()
    assert tokens(status) == trial.server.usage
    assert status["usage"]["cost_usd"] == pytest.approx(trial.server.answered)
    assert {request.key for request in trial.server.requests} == {KEY}
    assert b"VIRTUAL_ENV=" in (trial.workspace / "seen.txt").read_bytes()
    assert trial.files_holding(KEY) == []
    assert (trial.workspace / "python.txt").read_text() == f"{trial.out}/env/bin/python\n"
    assert "All done." in (trial.out / "steps/003/agent.log").read_text()
    assert trial.survivors() == []


def test_a_killed_run_leaves_no_process_and_resumes_without_counting_twice(trial):
    trial.server.script = turns(Shell("touch started; sleep 600"), DONE)
    process = trial.start_run()
    trial.wait_for((trial.workspace / "started").exists)
    assert trial.survivors()
    process.send_signal(signal.SIGKILL)
    trial.finish(process)
    trial.wait_for(lambda: not trial.survivors())

    trial.server.script = WHOLE
    code, status = trial.resume()
    assert code == 0
    assert tokens(status) == trial.server.usage


def test_a_cap_is_overshot_by_at_most_one_call(trial):
    trial.server.script = turns(Shell("setsid sleep 600 > /dev/null 2>&1 &"), Shell("true"))
    code, status = trial.run(tariff=DOLLAR_A_CALL, max_cost=2.5)

    assert (code, status["stop_reason"]) == (1, "cost")
    assert status["usage"]["cost_usd"] == trial.server.answered == 3
    assert trial.survivors() == []


def test_a_revision_continues_the_conversation(trial):
    if not trial.adapter.continues:
        pytest.skip("needs an agent that can continue a conversation")
    trial.server.script = turns(Say(f"A first thought. {PLAN.text}"))
    assert trial.run("study", approve="human")[0] == 3
    trial.command("revise", trial.out, "Add the median.")
    code, status = trial.resume()

    last = trial.server.requests[-1]
    assert code == 3
    assert "Add the median." in last.prompt
    assert any(who == "assistant" and "A first thought." in text for who, text in last.history)
    assert tokens(status) == trial.server.usage


@pytest.mark.parametrize(
    ("refusal", "kind"),
    [(Refuse(401, f"{BAD_KEY.message}: {KEY}", BAD_KEY.code), "bad_key"), (NO_QUOTA, "quota")],
    ids=["bad_key", "quota"],
)
def test_a_permanent_failure_ends_the_run_at_once(trial, refusal, kind):
    trial.server.script = turns(refusal)
    code, status = trial.run()

    assert time.monotonic() - trial.server.requests[0].time < 15
    assert (code, status["state"], status["stop_reason"]) == (4, "unavailable", "provider")
    assert {failure["kind"] for failure in trial.failures()} == {kind}
    assert len(working(trial.server.requests)) == 1
    assert trial.files_holding(KEY) == []
    assert KEY not in trial.stderr


def working(requests):
    """Some agents also ask for a title, without tools."""
    return [request for request in requests if request.tools or request.code_mode]


def test_a_rate_limit_is_waited_out(trial):
    def limited_once(request):
        return rate_limit(2) if working(trial.server.requests) == [request] else WHOLE(request)

    trial.server.script = limited_once
    code, status = trial.run()

    first, second, *_ = working(trial.server.requests)
    assert code == 0
    assert [(f["kind"], f["retry_after"]) for f in trial.failures()] == [("rate_limit", 2)]
    assert second.time - first.time >= 2
    assert tokens(status) == trial.server.usage


def test_an_outage_moves_to_the_fallback_model(trial):
    fallback = trial.adapter.fallback_model
    trial.server.script = lambda asked: WHOLE(asked) if fallback.endswith(asked.model) else OUTAGE
    code, status = trial.run(fallback_model=fallback, patience="0s")

    assert code == 0
    assert [failure["kind"] for failure in trial.failures()] == ["outage"]
    assert tokens(status) == trial.server.usage


def test_an_overflow_fails_the_step_and_is_no_outage(trial):
    trial.server.script = turns(OVERFLOW)
    code, status = trial.run()

    assert (code, status["state"]) == (1, "incomplete")
    assert {failure["kind"] for failure in trial.failures()} == {"overflow"}


def test_a_stall_is_ended_by_the_idle_timeout(trial):
    trial.server.script = turns(Shell("true"), Stall(events=1))
    code, status = trial.run(idle_timeout=f"{5 + trial.adapter.start_seconds}s", patience="0s")

    assert (code, status["state"]) == (4, "unavailable")
    assert {failure["kind"] for failure in trial.failures()} == {"stall"}
    assert trial.server.answered
    assert trial.survivors() == []
