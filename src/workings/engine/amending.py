"""Results that a person supplies or changes. They meet the same checks in code as an agent's."""

from dataclasses import replace
from pathlib import Path

from pydantic import JsonValue, ValidationError

from workings.core.errors import WorkingsError
from workings.core.events import Amended
from workings.core.recipe import Recipe
from workings.core.record import explain
from workings.core.result import Known
from workings.core.results import RESULTS
from workings.core.text import decode, printable
from workings.engine import notes
from workings.engine.invoking import known
from workings.engine.run import Run
from workings.store import read_text

MAX_RESULT_BYTES = 1_000_000


def producer(recipe: Recipe, kind: str) -> str:
    if (name := recipe.producer(kind)) is None:
        raise WorkingsError(f"The recipe {recipe.name} has no {kind}. See `workings recipes`.")
    return name


def read_result(path: Path, kind: str, facts: Known) -> JsonValue:
    if not path.is_file() or path.stat().st_size > MAX_RESULT_BYTES:
        raise WorkingsError(f"{path} must be a JSON file of at most {MAX_RESULT_BYTES:,} bytes.")
    try:
        result = RESULTS[kind].model_validate_json(decode(path.read_bytes()) or "")
        return result.settle(replace(facts, by_person=True)).model_dump(mode="json")
    except ValueError as error:
        reason = explain(error) if isinstance(error, ValidationError) else error
        raise WorkingsError(
            f"{path} is not a valid {kind}: {reason}. Nothing was changed."
        ) from None


def amend(run: Run, kind: str, path: Path, reason: str) -> None:
    """Replaces a result, unless the file says the same."""
    name, state = producer(run.state.recipe, kind), run.state
    if state.stopped and state.stopped.stop_reason in ("finished", "stagnation"):
        raise WorkingsError(f"{run.folder.root} has finished, so its {kind} stays as it is.")
    if not reason.strip():
        raise WorkingsError("An amendment needs a reason.")
    result = read_result(path, kind, known(run))
    if result != state.results.get(name):
        run.record(Amended(capability=name, result=result, reason=printable(reason)))
        notes.write_notes(run.folder.workspace, state)


def take_edits(run: Run) -> None:
    """At a waiting gate, a person may have edited the workspace's copy of the step's result."""
    name, workspace = run.state.steps[-1].capability, run.folder.workspace
    kind, path = run.state.recipe.capabilities[name].result, notes.result_file(name)
    if kind and read_text(workspace, path) not in (
        None,
        notes.as_json(run.state.results.get(name)),
    ):
        amend(run, kind, workspace / path, "edited at the gate")
