"""Other research systems as agents, each behind a bridge that runs in the host's own Python."""

from workings.agents import Agent
from workings.core.settings import Settings

__all__ = ["create_host"]


def create_host(settings: Settings) -> Agent:
    """The host that the settings name, once its bridge has found a version that it knows."""
    from workings.hosts.agent import Host

    return Host(settings)
