"""Keeping what an agent printed."""

from workings.agents.command import MAX_TRANSCRIPT_BYTES
from workings.agents.protocol import Call
from workings.metering import Proxy


def keep(call: Call, proxy: Proxy | None, line: str) -> str:
    """Appends a line to the call's transcript, and returns it, without the proxy's token."""
    line = line.replace(proxy.token, "[token]") if proxy else line
    with call.transcript.open("ab") as transcript:
        if transcript.tell() < MAX_TRANSCRIPT_BYTES:
            transcript.write(line.encode() + b"\n")
    return line
