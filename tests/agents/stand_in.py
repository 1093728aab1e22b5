"""An adapter run on a stand-in for its CLI, which prints a given stream and calls no model."""

import json
import os
import shutil
from functools import reduce
from operator import add

from agents.trial import KEY
from tally import Tally

from workings.agents import Call, create_agent
from workings.core.settings import AgentChoice
from workings.sandbox import Sandbox


def printing(*events):
    """A shell script that prints events, each given as an object or as text."""
    lines = [event if isinstance(event, str) else json.dumps(event) for event in events]
    return "cat <<'END_OF_STREAM'\n" + "\n".join(lines).rstrip("\n") + "\nEND_OF_STREAM\n"


def install(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


class StandIn:
    def __init__(self, agent, folder, monkeypatch, **choice):
        self.folder, self.program = folder, folder / "bin" / agent
        self.model = choice.get("model")
        self.tally = Tally()
        install(self.program, "")
        if bwrap := shutil.which("bwrap"):
            (folder / "bin/bwrap").symlink_to(bwrap)
        for name in list(os.environ):
            monkeypatch.delenv(name)
        monkeypatch.setenv("PATH", str(self.program.parent))
        monkeypatch.setenv("HOME", str(folder / "user"))
        for prefix in ("ANTHROPIC", "OPENAI"):
            monkeypatch.setenv(f"{prefix}_API_KEY", KEY)
            monkeypatch.setenv(f"{prefix}_BASE_URL", "http://127.0.0.1:9")
        self.agent = create_agent(AgentChoice(agent=agent, **choice))

    def work(self, script, conversation=None):
        install(self.program, script)
        env = {"PATH": "/usr/bin:/bin", "HOME": str(self.folder)}
        call = Call(
            prompt="Go on.",
            capability="direct",
            task=None,
            sandbox=Sandbox(cwd=self.folder, env=env, confined=False),
            harness=self.tally,
            transcript=self.folder / "agent.log",
            results={},
            model=self.model,
            conversation=conversation,
        )
        return self.agent.work(call)

    @property
    def usage(self):
        return reduce(add, self.tally.spent) if self.tally.spent else None


def kind(reply):
    return reply.failure and reply.failure.kind
