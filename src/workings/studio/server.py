"""Listening on loopback."""

import secrets
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn

from workings.api.settings import load_settings
from workings.core.errors import WorkingsError
from workings.core.paths import typed_path
from workings.studio.app import create_app

DEFAULT_PORT = 8765
MAX_CONNECTIONS = 100


def serve(
    runs: Path, port: int | None, config: Path | None, announce: Callable[[str], None]
) -> None:
    """Serves until interrupted. The token is made here and goes only to `announce`."""
    load_settings({}, config)  # A faulty file is better named now than on some page.
    root = typed_path(runs).resolve()
    if root.is_file():
        raise WorkingsError(f"{runs} is a file. Give --runs the folder that holds your runs.")
    if (root / "journal.jsonl").exists():
        raise WorkingsError(f"{runs} is itself a run. Give --runs the folder that holds it.")
    root.mkdir(parents=True, exist_ok=True)
    token = secrets.token_hex(16)
    options = uvicorn.Config(
        create_app(root, token, config and config.absolute()),
        access_log=False,  # Every address holds the token.
        log_level="warning",
        lifespan="off",
        ws="none",
        server_header=False,
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=2,
    )
    with _listen(port) as listener:
        announce(f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}")
        uvicorn.Server(options).run([listener])


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise WorkingsError(
            f"Port {port} cannot be used ({error.strerror}). Give --port another, or 0 for any."
        ) from None
