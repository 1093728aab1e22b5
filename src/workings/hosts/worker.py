"""Puts one request to a bridge, in the host's own interpreter.

Usage: python -I worker.py BRIDGE.py

The request is a JSON object on stdin, and the answer is one on stdout: `result`, or `error` and
`kind`. Hosts print freely, so all else that is printed goes to stderr.

This file and the bridges run on Python 3.9 or later, and import nothing of Workings.
"""

from __future__ import annotations

import importlib.util
import json
import os
import sys
import traceback
from typing import Any

_LOOPBACK = (None, "", "localhost", "127.0.0.1", "::1")


def _stay_local(event: str, arguments: tuple[Any, ...]) -> None:
    """A host's own searches honour `--offline` too. Its model is behind a loopback proxy."""
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if (os.fsdecode(host) if isinstance(host, bytes) else host) not in _LOOPBACK:
        raise PermissionError(f"The run is offline, so {host} is not asked.")


def _answer(script: str, request: dict[str, Any]) -> object:
    if request["path"]:
        sys.path.insert(0, request["path"])
    if request["offline"]:
        sys.addaudithook(_stay_local)
    # A bridge is often named after its host, whose own modules it must not hide.
    spec = importlib.util.spec_from_file_location("workings_bridge", script)
    assert spec is not None and spec.loader is not None
    sys.modules[spec.name] = bridge = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(bridge)
    return getattr(bridge, request["method"])(request)


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    request = json.load(sys.stdin)
    try:
        answer = json.dumps({"result": _answer(sys.argv[1], request)})
    except SystemExit as error:
        said = f"it quit before it had finished (status {error.code})"
        answer = json.dumps({"error": said, "kind": "crash"})
    except Exception as error:  # noqa: BLE001
        traceback.print_exc()
        kind = "setup" if isinstance(error, ImportError) else "crash"
        said = str(error) if type(error) is RuntimeError else f"{type(error).__name__}: {error}"
        answer = json.dumps({"error": said, "kind": kind})
    print(answer, file=answers, flush=True)
    # A thread that the host left running would otherwise keep the step open.
    os._exit(0)


if __name__ == "__main__":
    main()
