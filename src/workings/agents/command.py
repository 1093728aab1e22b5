"""Any program as an agent: the prompt is its input and its output is the reply."""

from collections import deque

from workings.agents.homes import alone_at_home
from workings.agents.program import Program
from workings.agents.protocol import STOPPED, Call, Metering, Reply
from workings.core.errors import WorkingsError
from workings.core.settings import AgentChoice
from workings.core.steps import Failure
from workings.core.text import clip
from workings.sandbox import by_line, run

MAX_REPLY_BYTES = 1_000_000
MAX_TRANSCRIPT_BYTES = 100_000_000


class Command:
    metering: Metering = "none"
    priced = False
    trusted = False

    def __init__(self, choice: AgentChoice) -> None:
        if choice.agent_command is None:
            raise WorkingsError("--agent command needs --agent-command, the program to run.")
        self._program = Program.find(choice.agent_command, "Check --agent-command.")

    @alone_at_home
    def work(self, call: Call) -> Reply:
        reply = bytearray()
        complaints: deque[str] = deque(maxlen=20)
        show, complain = by_line(call.harness.activity), by_line(complaints.append)
        show_error = by_line(call.harness.activity)
        about = {"WORKINGS_CAPABILITY": call.capability, "WORKINGS_MODEL": call.model or ""}

        with call.transcript.open("ab", buffering=0) as transcript:

            def keep(piece: bytes) -> None:
                call.harness.activity()
                if transcript.tell() < MAX_TRANSCRIPT_BYTES:
                    transcript.write(piece)

            def stdout(piece: bytes) -> None:
                keep(piece)
                show(piece)
                reply.extend(piece)
                del reply[:-MAX_REPLY_BYTES]

            def stderr(piece: bytes) -> None:
                keep(piece)
                show_error(piece)
                complain(piece)

            code = run(
                self._program.inside(call.sandbox).plus(env=about),
                self._program.command,
                stdin=call.prompt.encode(),
                stdout=stdout,
                stderr=stderr,
                stop=call.harness.stopped,
            )
        text = reply.decode(errors="replace")
        if code is None:
            return Reply(text, STOPPED)
        if code:
            said = clip("\n".join(complaints), 2000)
            return Reply(text, Failure(kind="crash", message=f"exit status {code}. {said}".strip()))
        return Reply(text)
