"""Reading copies of what the journal holds, kept in the workspace so that prompts can name them."""

import json
from pathlib import Path

from pydantic import JsonValue

from workings.core.layout import NOTES, TASK
from workings.core.outline import as_markdown, heading
from workings.core.state import State
from workings.core.steps import Step
from workings.store import place, read_text

FEEDBACK = f"{NOTES}/feedback.md"
PROBLEMS = f"{NOTES}/problems.md"


def feedback(state: State) -> list[str]:
    """What people asked for at gates, oldest first."""
    return [s.decision.feedback for s in state.steps if s.decision and s.decision.feedback]


def readable_results(state: State) -> dict[str, str]:
    """Each capability's result in Markdown, or its reply as it came if that was not valid."""
    invalid = [s for s in state.steps if s.failure and s.failure.kind == "invalid"]
    replies = {step.capability: step.reply for step in invalid}
    return replies | {name: as_markdown(result) for name, result in state.results.items()}


def result_file(capability: str) -> str:
    return f"{NOTES}/{capability}.json"


def as_json(result: JsonValue) -> str:
    return json.dumps(result, indent=2, ensure_ascii=False) + "\n"


def problems(step: Step) -> list[str]:
    """What a step left wrong, errors first."""
    failed = [step.failure.message] if step.failure and step.outcome == "failed" else []
    return [*failed, *map(str, sorted(step.findings, key=lambda f: f.severity != "error"))]


def write_notes(workspace: Path, state: State, open_problems: list[str] | None = None) -> None:
    """Writes the copies afresh, which also undoes any edit to them."""
    notes = {TASK: state.task.text + "\n"}
    for name, text in readable_results(state).items():
        notes[f"{NOTES}/{name}.md"] = f"# {heading(name)}\n\n{text}\n"
    for name, result in state.results.items():
        notes[result_file(name)] = as_json(result)
    if state.papers:
        supplied = state.prepared.papers if state.prepared else {}
        lines = [
            f"- {key}: {cited}" + f" Text: {NOTES}/papers/{key}.md" * (key in supplied)
            for key, cited in state.papers.items()
        ]
        notes[f"{NOTES}/papers.md"] = "\n".join(["# Papers, by key", "", *lines, ""])
    if asked := feedback(state):
        notes[FEEDBACK] = "\n\n".join(["# What the researcher asked for", *asked]) + "\n"
    if open_problems or (open_problems is not None and read_text(workspace, PROBLEMS)):
        notes[PROBLEMS] = "\n\n".join(["# Open problems", *open_problems]) + "\n"
    for name, capability in state.recipe.capabilities.items():
        if (
            capability.result
            and name not in state.results
            and read_text(workspace, result_file(name))
        ):
            (workspace / result_file(name)).unlink()  # An agent's file must not pass for an edit.
    for path, text in notes.items():
        place(workspace, path, text)
