"""Did a step keep its contract? Only the saved files are believed."""

from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from workings.checks.protocol import Scene
from workings.core.layout import NOTES, REPORT
from workings.core.verdicts import Finding, Verdict
from workings.store import Store

_NAMED = 5


def left_files(store: Store, snapshot: str) -> set[str]:
    """The files that count as an agent's output: not empty, and not the generated report."""
    files = {path for path, entry in store.files(snapshot).items() if entry.size}
    return files if store.agent_report(snapshot) else files - {REPORT}


def absent(patterns: Iterable[str], files: Collection[str]) -> list[str]:
    return [each for each in patterns if not any(fnmatchcase(file, each) for file in files)]


def contract(scene: Scene) -> Verdict:
    """Inconclusive if the contract requires nothing that files or a typed result could show."""
    if (step := scene.step) is None or step.after is None:
        return Verdict(result="inconclusive")
    terms, changes = step.contract, scene.store.changes(step.before, step.after)
    files = left_files(scene.store, step.after)
    faults = [f"the required {each} is missing or empty" for each in absent(terms.leaves, files)]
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
