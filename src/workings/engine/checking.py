"""Running one check and recording its verdict."""

from collections.abc import Mapping

from pydantic import JsonValue

from workings.checks import Scene, find_check
from workings.core.events import Checked, Consulted
from workings.core.recipe import CheckUse
from workings.core.steps import Failure, Move, Step
from workings.core.verdicts import Verdict
from workings.engine import notes
from workings.engine.budget import contract_for, overspent
from workings.engine.invoking import Means, invoke
from workings.engine.pausing import pause_if_unavailable
from workings.engine.prompts import render_prompt
from workings.engine.run import Run


def run_check(run: Run, use: CheckUse, step: Step | None, means: Means) -> Verdict | None:
    """Returns None, and records nothing, if the run stopped before the check could finish."""
    scene = Scene(
        folder=run.folder,
        store=run.store,
        state=run.state,
        step=step,
        snapshot=run.store.snapshot(run.folder.workspace),
        options=use.options,
        sandbox=means.sandbox,
        seconds=max(run.state.limits.seconds - run.elapsed, 0),
        stopped=lambda: run.halted or run.elapsed > run.state.limits.seconds,
        ask=lambda variables: _consult(run, use, means, variables),
    )
    run.watcher.activity(f"checking: {use.name}")
    verdict = find_check(use.name)(scene)
    if run.halted or run.state.stopped:
        return None
    index = step.index if step else None
    run.record(Checked(step=index, check=use.name, snapshot=scene.snapshot, verdict=verdict))
    return verdict


def _consult(
    run: Run, use: CheckUse, means: Means, variables: Mapping[str, JsonValue]
) -> JsonValue | Failure:
    state, workspace = run.state, run.folder.workspace
    if use.asks is None or not state.steps:
        return Failure(kind="declined", message="there is no reviewer to ask")
    payer = state.steps[-1].capability
    if cap := overspent(state, run.elapsed, payer):
        return Failure(kind=cap, message=f"the {cap} limit left nothing for a review")
    contract = contract_for(state, run.elapsed, use.asks, payer)
    prompt = render_prompt(state, Move(capability=use.asks), contract, [], **variables)
    notes.write_notes(workspace, state)  # The reviewer reads our copies, not the worker's edits.
    before = run.store.snapshot(workspace)
    step, size = len(state.steps), len(prompt)
    run.record(Consulted(step=step, check=use.name, capability=use.asks, prompt_chars=size))
    folder = run.folder.consultation(state.consultations)
    reply, result = invoke(run, means, use.asks, prompt, folder)
    run.store.restore(before, workspace)  # Without a sandbox, nothing kept it from writing.
    pause_if_unavailable(run, reply.failure)
    return reply.failure or result
