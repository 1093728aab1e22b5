"""The agent's side of `workings exec`: ask the harness to run a command, and relay its output.

The request is one JSON line. Each reply is a JSON line with `stdout`, `stderr`, or lastly `exit`.
Bytes travel as Latin-1 text.
"""

import json
import os
import socket
import sys
from pathlib import Path

from workings.core.errors import WorkingsError

SOCKET_VARIABLE = "WORKINGS_SOCKET"
INSIDE_VARIABLE = "WORKINGS_EXECUTION"


def request(command: list[str]) -> int:
    """Returns the command's exit status."""
    if os.environ.get(INSIDE_VARIABLE):
        # A script that is being recorded or replayed may itself say `workings exec`.
        try:
            os.execvp(command[0], command)
        except OSError as error:
            raise WorkingsError(f"Cannot run {command[0]}: {error.strerror}.") from None
    if SOCKET_VARIABLE not in os.environ:
        raise WorkingsError(
            "`workings exec` works only inside a run, where an agent calls it. "
            "Start one with `workings run`."
        )
    if command[1:2] == ["-"]:
        raise WorkingsError("An experiment has no standard input. Save the script under code/.")
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(os.environ[SOCKET_VARIABLE])
        except OSError as error:
            raise WorkingsError(f"The run cannot be reached: {error.strerror}.") from None
        asked = {"command": command, "cwd": str(Path.cwd())}
        connection.sendall(json.dumps(asked).encode() + b"\n")
        for line in connection.makefile("rb"):
            ((kind, value),) = json.loads(line).items()
            if kind == "exit":
                return int(value)
            stream = (sys.stdout if kind == "stdout" else sys.stderr).buffer
            stream.write(value.encode("latin-1"))
            stream.flush()
    raise WorkingsError("The step ended before the command did.")
