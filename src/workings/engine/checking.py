"""Running one check and recording its verdict."""

from workings.checks import Scene, find_check
from workings.core.events import Checked
from workings.core.recipe import CheckUse
from workings.core.steps import Step
from workings.core.verdicts import Verdict
from workings.engine.run import Run
from workings.sandbox import Sandbox


def run_check(run: Run, use: CheckUse, step: Step | None, sandbox: Sandbox) -> Verdict:
    """A check that was halted has not finished, so its verdict is not recorded."""
    scene = Scene(
        folder=run.folder,
        store=run.store,
        state=run.state,
        step=step,
        snapshot=run.store.snapshot(run.folder.workspace),
        options=use.options,
        sandbox=sandbox,
        seconds=max(run.state.limits.seconds - run.elapsed, 0),
        stopped=lambda: run.halted or run.elapsed > run.state.limits.seconds,
    )
    run.watcher.activity(f"checking: {use.name}")
    verdict = find_check(use.name)(scene)
    if not run.halted:
        index = step.index if step else None
        run.record(Checked(step=index, check=use.name, snapshot=scene.snapshot, verdict=verdict))
    return verdict
