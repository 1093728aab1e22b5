"""Starting, continuing and steering a run. Each function returns the status that results."""

import time
from collections.abc import Mapping
from pathlib import Path

from workings.api.settings import apply, apply_file, load_settings
from workings.api.status import Status, status
from workings.api.tasks import Paths, load_task
from workings.core.errors import WorkingsError
from workings.core.settings import Settings
from workings.core.task import Task
from workings.engine import launch
from workings.engine.amending import amend
from workings.engine.gates import decide
from workings.engine.pausing import pause_for_user
from workings.engine.run import hold
from workings.engine.watcher import Watcher
from workings.recipes import load_recipe
from workings.store import RunFolder, is_live

_STOP_PATIENCE = 60.0


def run(
    task: str | Path | None = None,
    *,
    out: str | Path,
    question: str | None = None,
    data: Paths = (),
    papers: Paths = (),
    config: str | Path | None = None,
    **settings: object,
) -> Status:
    """Runs a study until it ends, pauses or waits at a gate. Settings are named as in TOML."""
    loaded = load_task(task, question, data, papers)
    return start_watched(loaded, out, load_settings(settings, config), Watcher())


def resume(run: str | Path, *, config: str | Path | None = None, **settings: object) -> Status:
    """Continues a run with its own settings, but for those given here or in `config`."""
    return resume_watched(run, settings, config, Watcher())


def approve(run: str | Path) -> Status:
    """Lets the step at a waiting gate stand. `resume` then goes on."""
    return decide_gate(run, None)


def revise(run: str | Path, feedback: str) -> Status:
    """Asks for the step at a waiting gate again. `resume` then goes on."""
    return decide_gate(run, feedback)


def stop(run: str | Path) -> Status:
    """Stops a live or waiting run. It can be resumed."""
    folder = RunFolder.existing(run)
    give_up = time.monotonic() + _STOP_PATIENCE
    while is_live(folder.journal):
        folder.stop_request.touch()
        if time.monotonic() > give_up:
            raise WorkingsError(f"{run} has been asked to stop, and has not yet. Try again.")
        time.sleep(0.1)
    folder.stop_request.unlink(missing_ok=True)
    with hold(folder, Watcher()) as held:
        if held.state.stopped is None:
            pause_for_user(held)
    return status(run)


def amend_rubric(run: str | Path, rubric: Path, reason: str) -> Status:
    with hold(RunFolder.existing(run), Watcher()) as held:
        if held.state.result("rubric") is None:
            raise WorkingsError(f"{run} has no rubric to amend yet.")
        amend(held, "rubric", rubric, reason)
    return status(run)


def start_watched(task: Task, out: str | Path, settings: Settings, watcher: Watcher) -> Status:
    root = Path(out).expanduser().resolve()
    recipe = load_recipe(settings.recipe)
    try:
        launch.start(root, task, recipe, settings, watcher)
    except OSError as error:
        raise WorkingsError(f"The run cannot be started in {out}: {error}.") from None
    return status(root)


def resume_watched(
    run: str | Path, changes: Mapping[str, object], config: str | Path | None, watcher: Watcher
) -> Status:
    with hold(RunFolder.existing(run), watcher) as held:
        before = held.state.settings
        settings = apply(apply_file(before, Path(config)) if config else before, changes)
        if settings.recipe != before.recipe:
            raise WorkingsError(f"A run keeps its recipe, {before.recipe}. Start a new one.")
        launch.resume(held, settings)
    return status(run)


def decide_gate(run: str | Path, feedback: str | None, seen: int | None = None) -> Status:
    with hold(RunFolder.existing(run), Watcher()) as held:
        decide(held, feedback, seen)
    return status(run)
