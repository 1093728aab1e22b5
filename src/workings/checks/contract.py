"""Did a step keep its contract? Only the saved files are believed."""

from fnmatch import fnmatchcase

from workings.checks.protocol import Scene
from workings.core.layout import NOTES, REPORT
from workings.core.report import is_agents
from workings.core.verdicts import Finding, Verdict
from workings.store import read_text

_NAMED = 5


def contract(scene: Scene) -> Verdict:
    """Inconclusive if the contract requires nothing that files or a typed result could show."""
    if (step := scene.step) is None or step.after is None:
        return Verdict(result="inconclusive")
    terms, changes = step.contract, scene.store.changes(step.before, step.after)
    files = {path for path, entry in scene.store.files(step.after).items() if entry.size}
    if not is_agents(read_text(scene.folder.workspace, REPORT)):
        files.discard(REPORT)
    faults = [
        f"the required {wanted} is missing or empty"
        for wanted in terms.leaves
        if not any(fnmatchcase(path, wanted) for path in files)
    ]
    if terms.leaves and not faults and not step.changed:
        faults.append("the step changed no file")
    if scene.state.recipe.capabilities[step.capability].result and step.result is None:
        faults.append("the step gave no valid result")
    # A host keeps its own state in hidden folders.
    allowed = (*terms.writes, *terms.leaves, f"{NOTES}/*", ".*")
    strays = [path for path in changes if not any(fnmatchcase(path, each) for each in allowed)]
    if terms.writes and strays:
        faults.append(f"the step changed what it may only read: {', '.join(strays[:_NAMED])}")
    findings = tuple(Finding(kind="contract_unmet", severity="warning", message=f) for f in faults)
    shown = bool(terms.leaves) or step.result is not None
    return Verdict(
        result="refuted" if faults else "supported" if shown else "inconclusive", findings=findings
    )
