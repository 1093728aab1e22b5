"""Checks, by the names that recipes use. Each is imported only when it runs."""

from pkgutil import resolve_name

from workings.checks.protocol import Check, Scene

__all__ = ["CHECKS", "Check", "Scene", "find_check"]

CHECKS = {
    "audit": "workings.checks.audit:audit",
    "citations": "workings.checks.citations:citations",
    "criteria": "workings.checks.criteria:criteria",
    "critique": "workings.checks.critique:critique",
    "executions": "workings.checks.executions:executions",
}


def find_check(name: str) -> Check:
    check: Check = resolve_name(CHECKS[name])
    return check
