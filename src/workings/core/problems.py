"""A study's open problems, and the kind of work that each calls for."""

import re

from workings.core.demands import open_demands
from workings.core.recipe import Topic
from workings.core.reviews import Critique
from workings.core.state import State
from workings.core.verdicts import Finding, errors_first

_TOPICS: dict[str, Topic] = {
    "failed_execution": "code",
    "not_reproduced": "code",
    "ignores_data": "experiment",
    "identical_results": "experiment",
    "nan_result": "experiment",
    "unrecorded_result": "experiment",
    "data_modified": "experiment",
    "criterion_unmet": "experiment",
    "verdict_missing": "analysis",
    "verdict_refused": "analysis",
    "citation_absent": "literature",
    "citation_mismatch": "literature",
    "citation_retracted": "literature",
}
# For problems that come in an agent's words, or with only a file.
_WORDS: dict[Topic, str] = {
    "code": r"\bcode/|\b(?:traceback|bug|crash\w*|script)\b",
    "experiment": r"\boutputs/|\b(?:experiments?|baselines?|ablations?|seeds?|re-?run|leak\w*)\b",
    "analysis": r"\b(?:confound\w*|statistic\w*|intervals?|uncertainty|adjust\w*|analys\w+)\b",
    "literature": r"\b(?:citations?|references|literature|related work)\b",
    "plan": r"\b(?:plan|hypothes[ei]s)\b",
}
_IN_WORDS = ("critique", "unanswered_finding", "failed_step")


def topic(problem: Finding) -> Topic:
    if problem.kind in _IN_WORDS:
        named = (name for name, words in _WORDS.items() if re.search(words, str(problem), re.I))
        return next(named, "report")
    return _TOPICS.get(problem.kind, "report")


def unanswered(state: State) -> list[Finding]:
    """A blocking finding is an error once a step has had its chance to answer."""
    return [
        Finding(
            kind="unanswered_finding",
            severity="error" if owed.demand.blocking and owed.deferrals else "warning",
            message=f"{owed.demand.id} has no answer: {owed.demand.text}",
        )
        for owed in open_demands(state, "finding")
    ]


def open_problems(state: State) -> list[Finding]:
    """The most important first. A refuted hypothesis is a result, and is never among them."""
    at_gates = {use.name for use in state.recipe.reviewers}
    verdicts = (verdict for name, verdict in state.verdicts.items() if name not in at_gates)
    refuted = (verdict for verdict in verdicts if verdict.result == "refuted")
    found = [f for verdict in refuted for f in verdict.findings] + unanswered(state)
    last = state.last if state.stands(state.position) else None
    if last and last.contract.leaves and last.outcome == "failed" and last.failure:
        found.append(Finding(kind="failed_step", severity="error", message=last.failure.message))
    review = state.latest("critique")
    if review and not any(step.changed for step in state.steps if step.index > review.step):
        said = Critique.model_validate(review.result).problems
        found += [Finding(kind="critique", severity="warning", message=each) for each in said]
    return errors_first(dict.fromkeys(found))
