"""Review with no rubric: whatever an agent finds wanting goes back to the worker."""

from workings.checks.protocol import Scene
from workings.core.reviews import Critique
from workings.core.steps import Failure
from workings.core.verdicts import Finding, Verdict


def critique(scene: Scene) -> Verdict:
    (reply,) = scene.ask(Critique, {})
    if isinstance(reply, Failure):
        return Verdict(result="inconclusive")
    findings = tuple(
        Finding(kind="critique", severity="warning", message=problem) for problem in reply.problems
    )
    return Verdict(result="refuted" if findings else "supported", findings=findings)
