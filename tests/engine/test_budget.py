import time

import pytest
from scripted import Scripted, kinds, processes_with, route

import workings
from workings import WorkingsError

SPENDTHRIFT = "while true; do echo @spend 1; sleep 0.05; done"


def test_a_cost_cap_stops_a_working_agent_and_its_children(bench):
    script = f"setsid sleep 86391 & {SPENDTHRIFT}"
    status = bench.agent(direct=script).run(recipe="direct", max_cost=3, model="a/b:free")
    assert (status.state, status.stop_reason) == ("incomplete", "cost")
    assert status.usage.cost_usd == bench.billed == 3
    assert not processes_with("sleep 86391")
    assert "--max-cost" in bench.report


def test_a_token_cap_counts_cached_tokens_too(bench):
    status = bench.agent(direct=SPENDTHRIFT).run(recipe="direct", max_tokens=2000)
    assert status.stop_reason == "tokens"
    usage = status.usage
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (1200, 600, 200)


def test_the_reserve_pays_for_a_report(bench):
    bench.agent(investigate=f"good_work; {SPENDTHRIFT}", write="echo @spend 1; good_report")
    status = bench.run(max_cost=10)
    assert route(status) == [("plan", "done"), ("investigate", "interrupted"), ("write", "done")]
    assert (status.state, status.stop_reason, status.usage.cost_usd) == ("incomplete", "cost", 9)
    assert kinds(status) == {"unfinished"}
    assert "Yield by plot" in bench.report
    assert "this is its last step" in bench.prompt(3)


def test_a_deadline_ends_a_hung_experiment_and_the_agent(bench):
    bench.agent(direct="trap '' INT; workings exec -- sleep 86392; sleep 86392")
    status = bench.run(recipe="direct", deadline="6s")
    assert (status.stop_reason, route(status)) == ("deadline", [("direct", "interrupted")])
    assert [ran.exit_code for ran in bench.state.executions] == [None]
    assert not processes_with("sleep 86392")


@pytest.mark.parametrize(
    ("cap", "taken"), [(1, ["plan"]), (2, ["plan", "write"]), (3, ["plan", "investigate", "write"])]
)
def test_the_last_step_is_kept_for_the_report(bench, cap, taken):
    status = bench.run(max_steps=cap)
    assert [step.capability for step in status.steps] == taken
    assert status.stop_reason == ("finished" if cap == 3 else "steps")


def test_spending_is_kept_across_resumes_and_a_higher_cap_finishes_the_study(bench):
    bench.agent(investigate="for n in 1 2 3 4; do echo @spend 1; done; sleep 1; good_work")
    stopped = bench.run(max_cost=3)
    assert (stopped.stop_reason, stopped.usage.cost_usd) == ("cost", 3)
    journal = (bench.out / "journal.jsonl").read_bytes()
    assert workings.resume(bench.out) == workings.resume(bench.out, max_cost=3) == stopped
    assert (bench.out / "journal.jsonl").read_bytes() == journal

    status = workings.resume(bench.out, max_cost=20)
    assert (status.state, status.usage.cost_usd, status.findings) == ("complete", 7, ())
    assert [step.capability for step in status.steps].count("plan") == 1
    assert bench.report.startswith("# Yield by plot")


def test_resuming_takes_the_notice_off_a_report(bench):
    assert bench.run(max_steps=2).state == "incomplete"
    assert (bench.workspace / "report/open-problems.md").exists()
    bench.agent(write="true")
    status = workings.resume(bench.out, max_steps=9)
    assert status.state == "complete"
    assert bench.report.startswith("# Yield by plot")
    assert not (bench.workspace / "report/open-problems.md").exists()


def test_a_finished_run_does_no_more_work_whatever_its_limits(bench):
    status = bench.run()
    assert workings.resume(bench.out, max_steps=99) == status


def test_waiting_for_a_person_is_not_charged(bench):
    before = bench.run(approve="human").elapsed_seconds
    time.sleep(1.5)
    assert workings.approve(bench.out).elapsed_seconds == pytest.approx(before, abs=0.5)
    workings.resume(bench.out)
    resumed = next(event for event in bench.events if event.type == "run_resumed")
    assert resumed.elapsed == pytest.approx(before, abs=1)


@pytest.mark.parametrize("cap", ["max_cost", "max_tokens"])
@pytest.mark.parametrize("metering", ["none", "end-of-step"])
def test_a_cap_that_cannot_be_enforced_is_refused_before_the_run(bench, monkeypatch, cap, metering):
    monkeypatch.setattr(Scripted, "metering", metering)
    with pytest.raises(WorkingsError, match=f"--{cap.replace('_', '-')} cannot be enforced"):
        bench.run(**{cap: 5})
    assert not bench.out.exists()


def test_without_a_price_only_the_cost_cap_goes(bench, monkeypatch):
    monkeypatch.setattr(Scripted, "priced", False)
    with pytest.raises(WorkingsError, match="tariff"):
        bench.run(max_cost=5)
    limits = bench.run(recipe="direct").limits
    assert (limits.cost_usd, limits.tokens) == (None, 20_000_000)


def test_an_unpriced_call_is_unknown_and_stops_a_capped_run(bench):
    bench.agent(direct="echo @spend 1; echo @spend unknown; sleep 60")
    status = bench.run(recipe="direct", max_cost=5)
    assert (status.stop_reason, status.usage.cost_usd) == ("cost", None)
    assert "tariff" in status.findings[0].message


def test_default_caps_come_back_with_an_agent_that_can_be_held_to_them(bench):
    assert bench.run(agent="command", approve="human").limits.cost_usd is None
    assert workings.resume(bench.out, **bench.settings()).limits.cost_usd == 10
