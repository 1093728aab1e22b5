"""Runs a command in a new network namespace, where only the test's own model server listens.

As a script, inside the namespace: python loopback.py CHANNEL_FD COMMAND...
It brings loopback up, listens there, hands the socket out to the test and becomes the command.
"""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
from functools import cache

# Every namespace is new, so the port is always free, and a resumed run finds the same address.
PORT = 8471
URL = f"http://127.0.0.1:{PORT}"

_UNSHARE = [shutil.which("unshare") or "unshare", "--map-root-user", "--net"]
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


@cache
def available():
    try:
        return subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode == 0
    except OSError:
        return False


def start(server, command, **options):
    """A Popen of the command, for which the server answers at URL."""
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            script = [sys.executable, "-I", "-S", __file__, str(theirs.fileno())]
            arguments = [*_UNSHARE, *script, *map(str, command)]
            process = subprocess.Popen(arguments, pass_fds=[theirs.fileno()], **options)
        _, (listener,), _, _ = socket.recv_fds(ours, 1, 1)
    server.serve(socket.socket(fileno=listener))
    return process


if __name__ == "__main__":
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    with (
        socket.create_server(("127.0.0.1", PORT), backlog=64) as listening,
        socket.socket(fileno=int(sys.argv[1])) as channel,
    ):
        socket.send_fds(channel, [b"!"], [listening.fileno()])
    os.execvp(sys.argv[2], sys.argv[2:])
