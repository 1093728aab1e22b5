"""The embedded agent: a small statistician that needs no model and no key."""

from workings.agents.baseline.agent import Baseline

__all__ = ["Baseline"]
