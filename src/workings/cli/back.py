"""`workings redo`, `rollback` and `fork`."""

import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from workings.cli import exits
from workings.cli.options import Json, Run
from workings.core.text import first_few, printable

if TYPE_CHECKING:
    from workings.api.back import Preview

_STEP = Argument(help="A step's number, or a capability.", metavar="STEP")
Feedback = Annotated[str | None, Option(metavar="TEXT", help="What to do differently.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Go ahead without asking.")]
_FILES_SHOWN = 40
_VERBS = {"added": "bring back", "changed": "restore", "deleted": "remove"}


def redo(
    run: Run,
    step: Annotated[str | None, _STEP] = None,
    feedback: Feedback = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Go back to before a step, to do it again."""
    from workings.api import back

    _confirm(partial(back.redo, run, step, feedback=feedback), run, yes=yes, as_json=as_json)


def rollback(
    run: Run,
    step: Annotated[str, _STEP],
    feedback: Feedback = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Go back to the end of a step."""
    from workings.api import back

    _confirm(partial(back.rollback, run, step, feedback=feedback), run, yes=yes, as_json=as_json)


def fork(
    run: Run,
    out: Annotated[Path, Option(metavar="RUN", help="A new folder for the copy.")],
    step: Annotated[str | None, _STEP] = None,
    feedback: Feedback = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Copy a run as it was at the end of a step."""
    from workings.api import back

    go = partial(back.fork, run, step, out=out, feedback=feedback)
    _confirm(go, out, yes=yes, as_json=as_json)


def _confirm(go: Callable[..., "Preview"], run: Path, *, yes: bool, as_json: bool) -> None:
    from workings.cli.progress import at_terminal

    shown = go(preview=True)
    typer.echo(printable("\n".join(_lines(shown))), err=as_json)
    agreed = yes or (at_terminal() and typer.confirm("Go ahead?", err=True))
    if agreed:
        shown = go()
    done = f"Done. To go on: workings resume {shlex.quote(str(run))}"
    typer.echo(done if agreed else "Nothing was changed. To go ahead, add --yes.", err=as_json)
    if as_json:
        typer.echo(shown.model_dump_json(indent=2))
    raise typer.Exit(exits.OK if agreed else exits.WAITING)


def _lines(shown: "Preview") -> list[str]:
    place = "before" if shown.how == "redo" else "the end of"
    who = "The copy" if shown.how == "fork" else "The run"
    files = [f"{_VERBS[change]} {path}" for path, change in shown.changes.items()]
    return [
        f"{who} goes back to {place} step {shown.step}, {shown.capability}.",
        *(f"  {line}" for line in first_few(files, _FILES_SHOWN) or ["No file changes."]),
        *(f"  leave {path}, which was too large to store" for path in shown.kept),
        f"Steps undone: {', '.join(map(str, shown.undone)) or 'none'}. History and spending stay.",
    ]
