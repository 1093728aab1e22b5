"""A step's prompt. It names files and never pastes them, so it stays small in any workspace."""

import json
from collections.abc import Iterable

from workings.core.budget import format_duration
from workings.core.errors import WorkingsError
from workings.core.results import RESULTS
from workings.core.state import State
from workings.core.steps import Contract, Move
from workings.core.text import clip
from workings.engine import notes

# With room for the request that repairs a reply, this stays under 16,000.
MAX_PROMPT_CHARS = 14_000


def render_prompt(
    state: State, move: Move, contract: Contract, problems: list[str], **variables: object
) -> str:
    """The task's own text, then the recipe's frame around the capability's template."""
    from jinja2 import DictLoader, StrictUndefined, TemplateError
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    recipe, limits = state.recipe, state.limits
    capability = recipe.capabilities[move.capability]
    schema = RESULTS[capability.result].model_json_schema() if capability.result else None
    aim = min(limits.seconds * capability.share, contract.seconds)
    templates = ImmutableSandboxedEnvironment(
        loader=DictLoader({"frame": recipe.frame, "capability": capability.prompt}),
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    try:
        instructions = templates.get_template("frame").render(
            variables,
            move=move,
            view=capability.view,
            contract=contract,
            time_left=format_duration(contract.seconds),
            time_aim=format_duration(aim) if capability.share < 1 else None,
            has_papers=bool(state.papers),
            offline=state.settings.offline,
            interrupted=bool(state.steps) and state.steps[-1].outcome == "interrupted",
            feedback=_fit(reversed(notes.feedback(state)), 3000, notes.FEEDBACK),
            problems=_fit(problems, 4000, notes.PROBLEMS),
            schema=schema and json.dumps(schema, separators=(",", ":")),
        )
    except TemplateError as error:
        raise WorkingsError(f"The prompt of {move.capability} is broken: {error}.") from None
    task = state.task.question if capability.view == "none" else state.task.text
    return f"# Task\n\n{task}\n\n{clip(instructions.strip(), MAX_PROMPT_CHARS)}\n"


def _fit(items: Iterable[str], room: int, whole: str) -> list[str]:
    """As many as fit, then the name of the file that has them all."""
    shown = []
    for item in items:
        shown.append(clip(item, max(room, 100)))
        room -= len(item) + 10
        if room < 0:
            return [*shown, f"There is more: read `{whole}`."]
    return shown
