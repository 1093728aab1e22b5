"""Reading copies of what the journal holds, kept in the workspace so that prompts can name them."""

from pathlib import Path

from pydantic import JsonValue

from workings.core.layout import NOTES, TASK
from workings.core.state import State
from workings.core.steps import Step
from workings.store import place, read_text

FEEDBACK = f"{NOTES}/feedback.md"
PROBLEMS = f"{NOTES}/problems.md"


def feedback(state: State) -> list[str]:
    """What people asked for at gates, oldest first."""
    return [s.decision.feedback for s in state.steps if s.decision and s.decision.feedback]


def answered(state: State) -> dict[str, Step]:
    """The latest step that replied, for each capability that has a structured result."""
    return {
        step.capability: step
        for step in state.steps
        if state.recipe.capabilities[step.capability].result
        and (step.result is not None or (step.failure and step.failure.kind == "invalid"))
    }


def problems(step: Step) -> list[str]:
    """What a step left wrong, errors first."""
    failed = [step.failure.message] if step.failure and step.outcome == "failed" else []
    return [*failed, *map(str, sorted(step.findings, key=lambda f: f.severity != "error"))]


def as_markdown(step: Step) -> str:
    """A step's result, or its reply as it came if that was not valid."""
    if not isinstance(step.result, dict):
        return step.reply
    filled = {name: value for name, value in step.result.items() if value not in (None, [], "")}
    return "\n\n".join(f"## {_title(name)}\n\n{_block(value)}" for name, value in filled.items())


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _block(value: JsonValue) -> str:
    if isinstance(value, list):
        items = (_block(item).replace("\n", "\n    ") for item in value)
        return "\n".join(f"{f'{number}.':<3} {item}" for number, item in enumerate(items, 1))
    if isinstance(value, dict):
        return "  \n".join(f"{_title(name)}: {_block(part)}" for name, part in value.items())
    return str(value)


def write_notes(workspace: Path, state: State, open_problems: list[str] | None = None) -> None:
    """Writes the copies afresh, which also undoes any edit to them."""
    notes = {TASK: state.task.text + "\n"}
    for name, step in answered(state).items():
        notes[f"{NOTES}/{name}.md"] = f"# {_title(name)}\n\n{as_markdown(step)}\n"
    if asked := feedback(state):
        notes[FEEDBACK] = "\n\n".join(["# What the researcher asked for", *asked]) + "\n"
    if open_problems or (open_problems is not None and read_text(workspace, PROBLEMS)):
        notes[PROBLEMS] = "\n\n".join(["# Open problems", *open_problems]) + "\n"
    for path, text in notes.items():
        place(workspace, path, text)
