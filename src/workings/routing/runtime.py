"""The runtime router: any capability may act next. Its default is the model-free rule."""

from itertools import takewhile

from workings.core.problems import open_problems, topic
from workings.core.recipe import Topic
from workings.core.state import State
from workings.core.steps import Step
from workings.core.verdicts import Finding
from workings.core.visits import counts
from workings.routing.protocol import FINISH, Junction, Menu

# Who is asked when no capability of a topic's own is open.
_NEAREST: dict[Topic, tuple[Topic, ...]] = {
    "code": ("experiment",),
    "analysis": ("experiment", "report"),
    "experiment": ("code", "analysis"),
    "literature": ("report",),
    "report": ("analysis",),
}
_END = {FINISH: "End the study."}


def runtime(at: Junction) -> Menu:
    state, routing = at.state, at.state.recipe.routing
    if at.capability.next and not at.capability.mends:  # It only prepares for its successor.
        return Menu(default=at.capability.next[0])
    allowed = {name: each for name, each in state.recipe.capabilities.items() if each.mends}
    problems = open_problems(state)
    if not at.ahead and routing.until_clean and not problems and _is_reviewed(at):
        return Menu(FINISH, _END, dict.fromkeys(allowed, "no problem is open"))
    if not at.ahead and problems and _has_stopped_helping(state):
        futile = f"the last {routing.patience} steps closed no problem"
        return _give_up(dict.fromkeys(allowed, futile), problems)
    closed = {name: why for name in allowed if (why := _why_closed(at, name))}
    moves = {name: each.objective for name, each in allowed.items() if name not in closed}
    if not moves:
        return _give_up(closed, problems)
    default = _rule(at, list(moves), problems)
    owed = [p for p in problems if p.severity == "error" or p.kind == "unanswered_finding"]
    unready = at.lacks("report") or ("there are open problems" if owed else None)
    if routing.until_clean and not at.ahead and unready:
        return Menu(default, moves, closed | {FINISH: unready}, checkpoint=True)
    return Menu(default, moves | _END, closed, checkpoint=True)


def _give_up(closed: dict[str, str], problems: list[Finding]) -> Menu:
    failing = any(problem.severity == "error" for problem in problems)
    return Menu(FINISH, _END, closed, end="stagnation" if failing else "finished")


def _rule(at: Junction, moves: list[str], problems: list[Finding]) -> str:
    """Who can close the most important problem; with none, whoever is next in the native order."""
    capabilities = at.state.recipe.capabilities
    native = [name for name in at.capability.next[:1] if name in moves]
    # Where contracts only advise, a step that fell short is never done again for that alone.
    advisory = () if at.state.recipe.contracts == "enforced" else ("contract_unmet", "failed_step")
    topics = [topic(problem) for problem in problems if problem.kind not in advisory]
    if topics and not native and at.lacks("results"):
        topics.insert(0, "experiment")
    if not native and at.lacks("report"):
        topics.append("report")
    for wanted in (each for first in topics for each in (first, *_NEAREST.get(first, ()))):
        if able := [name for name in (*native, *moves) if wanted in capabilities[name].mends]:
            return able[0]
    return native[0] if native else FINISH


def _is_reviewed(at: Junction) -> bool:
    """Whether the work as it stands has been looked over, so that no problem means none."""
    step = at.state.last
    looked = step is not None and (at.capability.gives("critique") or "audit" in step.verdicts)
    return looked and not at.lacks("report")


def _why_closed(at: Junction, name: str) -> str | None:
    routing = at.state.recipe.routing
    if at.is_worn(name):
        return f"it has had its {routing.visits} visits"
    since_a_change = takewhile(lambda step: not step.changed, reversed(at.state.steps))
    idle = sum(step.capability == name and counts(step) for step in since_a_change)
    if routing.idle_repeats and idle >= routing.idle_repeats:
        return f"it has run {idle} times without changing a file"
    return None


def _has_stopped_helping(state: State) -> bool:
    patience = state.recipe.routing.patience
    checked = [step for step in state.steps if "audit" in step.verdicts]
    if not patience or len(checked) <= patience:
        return False
    return not any(_helped(checked[-n - 2], checked[-n - 1]) for n in range(patience))


def _helped(before: Step, after: Step) -> bool:
    def faults(step: Step, check: str) -> int:
        verdict = step.verdicts.get(check)
        return len(verdict.findings) if verdict and verdict.result == "refuted" else 0

    closed = any(faults(after, check) < faults(before, check) for check in before.verdicts)
    return closed or bool(after.answers) or after.move.cause == "feedback"
