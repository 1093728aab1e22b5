"""Checks, by the names that recipes use. Each is imported only when it runs."""

from pkgutil import resolve_name

from workings.checks.protocol import Check, Scene
from workings.core.recipe import CheckUse
from workings.store.extensions import from_file

__all__ = ["CHECKS", "Check", "Scene", "find_check"]

CHECKS = {
    "audit": "workings.checks.audit:audit",
    "citations": "workings.checks.citations:citations",
    "contract": "workings.checks.contract:contract",
    "executions": "workings.checks.executions:executions",
    "ratchet": "workings.checks.ratchet:ratchet",
    "table": "workings.checks.table:table",
    "verdicts": "workings.checks.verdicts:verdicts",
    "writeup": "workings.checks.writeup:writeup",
    # The critics, which call an agent.
    "adversary": "workings.checks.adversary:adversary",
    "criteria": "workings.checks.criteria:criteria",
    "critique": "workings.checks.critique:critique",
    "crux": "workings.checks.voices:crux",
    "ideation": "workings.checks.voices:ideation",
    "panel": "workings.checks.reviewers:panel",
    "reviewer": "workings.checks.reviewers:reviewer",
    "second": "workings.checks.reviewers:second",
}


def find_check(use: CheckUse) -> Check:
    check: Check = from_file(use.file, use.name) if use.file else resolve_name(CHECKS[use.name])
    return check
