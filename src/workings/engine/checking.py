"""Running checks and recording their verdicts."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from workings.checks import Scene, find_check
from workings.core.errors import WorkingsError
from workings.core.events import Checked
from workings.core.recipe import CheckUse
from workings.core.steps import Step
from workings.core.verdicts import Verdict
from workings.engine.consulting import consult
from workings.engine.invoking import Means
from workings.engine.run import Run


def run_checks(run: Run, uses: Sequence[CheckUse], step: Step | None, means: Means) -> None:
    """Independent checks. They take turns with the store, and wait for their agents together."""
    if len(uses) == 1:
        run_check(run, uses[0], step, means)
        return
    turn = threading.Lock()
    with ThreadPoolExecutor(len(uses)) as pool:
        list(pool.map(lambda use: run_check(run, use, step, means, turn), uses))


def run_check(
    run: Run, use: CheckUse, step: Step | None, means: Means, turn: "threading.Lock | None" = None
) -> Verdict | None:
    """Returns None, and records nothing, if the run stopped before the check could finish."""
    turn = turn or threading.Lock()

    @contextmanager
    def giving_way() -> Iterator[None]:
        turn.release()
        try:
            yield
        finally:
            turn.acquire()

    with turn:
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
            consult=lambda voices: consult(run, means, use, voices, giving_way),
        )
        run.show(f"checking: {use.name}")
        verdict = find_check(use)(scene)
        if not isinstance(verdict, Verdict):
            raise WorkingsError(f"{use.name} in {use.file} gave no Verdict. Mend it, then resume.")
        if run.halted or run.state.stopped:
            return None
        index = step.index if step else None
        run.record(Checked(step=index, check=use.name, snapshot=scene.snapshot, verdict=verdict))
        return verdict
