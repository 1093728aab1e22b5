"""The routes, and how their errors are shown."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from workings.core.errors import WorkingsError
from workings.core.text import printable
from workings.studio.guard import Guard
from workings.studio.pages import Studio, page
from workings.studio.processes import Processes
from workings.studio.shelf import Shelf
from workings.studio.views import back, files, gate, grids, home, report, run


def create_app(runs: Path, token: str, config: Path | None = None) -> Guard:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.studio = Studio(f"/{token}", Shelf(runs), Processes(runs, config), config)
    for views in (home, run, gate, back, report, files, grids):
        app.include_router(views.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (WorkingsError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    return Guard(app, token)


def _explain(request: Request, error: Exception) -> Response:
    """A form or a download gets the message alone, and shows it on the page that asked."""
    status, message = 400, str(error)
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        message = " ".join(f"{each['loc'][-1]}: {each['msg']}." for each in error.errors()[:3])
    if request.method != "GET" or request.headers.get("accept") == "text/plain":
        return PlainTextResponse(printable(message), status)
    response = page(request, "error.html", message=message, missing=status == 404)
    response.status_code = status
    return response
