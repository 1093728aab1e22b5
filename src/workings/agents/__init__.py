"""One adapter per agent, each imported only when it is chosen."""

from pkgutil import resolve_name

from workings.agents.protocol import STOPPED, Agent, Call, Harness, Metering, Reply
from workings.core.errors import WorkingsError
from workings.core.settings import AgentChoice

__all__ = ["AGENTS", "STOPPED", "Agent", "Call", "Harness", "Metering", "Reply", "create_agent"]

AGENTS = {
    "baseline": "workings.agents.baseline:Baseline",
    "claude": "workings.agents.claude:Claude",
    "codex": "workings.agents.codex:Codex",
    "api": "workings.agents.api:Api",
    "acp": "workings.agents.acp:Acp",
    "openclaw": "workings.agents.openclaw:OpenClaw",
    "openscience": "workings.agents.openscience:OpenScience",
    "command": "workings.agents.command:Command",
}


def create_agent(choice: AgentChoice) -> Agent:
    if choice.agent not in AGENTS:
        raise WorkingsError(f"There is no agent {choice.agent!r}. Use {', '.join(AGENTS)}.")
    agent: Agent = resolve_name(AGENTS[choice.agent])(choice)
    return agent
