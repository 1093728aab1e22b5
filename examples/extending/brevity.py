"""A check that holds the report to a number of words."""

from workings.checks import Scene
from workings.core.verdicts import Finding, Verdict
from workings.store import read_text


def brevity(scene: Scene) -> Verdict:
    words = len((read_text(scene.folder.workspace, "report/report.md") or "").split())
    most = int(str(scene.options["words"]))
    message = f"the report has {words} words. Cut it to {most}"
    too_long = Finding(kind="too_long", severity="error", message=message)
    return Verdict.of([too_long] if words > most else [])
