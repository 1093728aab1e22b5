"""The audit, as a check."""

from workings.checks.protocol import Scene
from workings.core.layout import REPORT
from workings.core.report import is_generated
from workings.core.verdicts import Finding, Verdict
from workings.store import read_text


def audit(scene: Scene) -> Verdict:
    text = read_text(scene.folder.workspace, REPORT)
    if text and text.strip() and not is_generated(text):
        return Verdict.of([])
    message = "no agent has written the report"
    return Verdict.of([Finding(kind="no_report", severity="error", file=REPORT, message=message)])
