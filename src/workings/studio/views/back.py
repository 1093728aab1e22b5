"""Redo, rollback and fork, each behind its preview."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from workings.api import back
from workings.core.errors import WorkingsError
from workings.engine.going_back import How
from workings.studio.pages import Run, Text, go, page, studio
from workings.studio.uploads import name_for

router = APIRouter(prefix="/runs/{key}/steps/{index}")
_IN_PLACE = {"redo": back.redo, "rollback": back.rollback}


@router.get("/{how}")
def preview(request: Request, run: Run, index: int, how: How) -> Response:
    root, step = run.folder.root, run.step(index).index
    if how == "fork":
        shown = back.fork(root, step, out="", preview=True)
    else:
        shown = _IN_PLACE[how](root, step, preview=True)
    return page(request, "back.html", run, preview=shown)


@router.post("/{how}")
def go_back(
    request: Request,
    run: Run,
    index: int,
    how: How,
    seen: Annotated[int, Form()],
    feedback: Text = "",
    name: Text = "",
) -> Response:
    """`seen` is the journal's length when the preview was made."""
    if seen != run.length:
        raise WorkingsError("The run has moved on since this preview. Reload it to see a new one.")
    said = feedback.strip() or None
    if how != "fork":
        _IN_PLACE[how](run.folder.root, index, feedback=said)
        return go(request, run.name)
    runs = studio(request).shelf.root
    name = name_for(runs, name.strip(), f"fork {run.name}")
    back.fork(run.folder.root, index, out=runs / name, feedback=said)
    return go(request, name)
