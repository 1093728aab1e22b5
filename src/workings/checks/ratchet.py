"""A draft's score, from what the model-free checks before this one found on disk."""

from workings.checks.protocol import Scene
from workings.core.verdicts import Verdict

# No kind depends on what a study concluded.
_PARTS = {
    "references": (
        "broken_link",
        "missing_figure",
        "blank_figure",
        "citation_absent",
        "citation_mismatch",
    ),
    "numbers": ("contradicted_number", "unsupported_number"),
    "freshness": ("unrecorded_result", "not_reproduced", "verdict_refused"),
    "coverage": (
        "no_report",
        "placeholder",
        "verdict_missing",
        "verdict_unstated",
        "verdict_misstated",
        "exploratory_unlabelled",
        "claim_untraced",
        "deliverable_missing",
    ),
}


def ratchet(scene: Scene) -> Verdict:
    """Each part counts faults and not successes, so length earns nothing."""
    kinds = [finding.kind for verdict in scene.earlier.values() for finding in verdict.findings]
    faults = {part: sum(map(kinds.count, members)) for part, members in _PARTS.items()}
    return Verdict(
        result="supported",
        score=sum(1 / (1 + count) for count in faults.values()) / len(faults),
        summary=", ".join(f"{part}: {count}" for part, count in faults.items() if count),
    )
