"""Auditing a run, a workspace or a report."""

from pathlib import Path

from workings.auditing import Audit, Examination, open_study

__all__ = ["Audit", "audit"]


def audit(path: str | Path) -> Audit:
    """Traces a report's numbers and checks its files. Nothing under `path` is changed."""
    return Examination(open_study(path)).conclude()
