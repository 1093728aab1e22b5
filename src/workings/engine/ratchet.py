"""Polishing a draft, so that it can only get better."""

from workings.core.state import State
from workings.core.steps import Step
from workings.core.visits import counts, this_visit


def _score(step: Step) -> float | None:
    verdict = step.verdicts.get("ratchet")
    return verdict.score if verdict else None


def wants_polish(state: State, step: Step) -> bool:
    """Only a shortfall earns a round. What a person asked for is left as it came."""
    score, visit = _score(step), this_visit(state)
    if step.failure or score is None or score >= 1 or _is_asked_for(state, visit):
        return False
    rounds = (each for each in state.history[visit[0].index - 1 :] if each.move.cause == "polish")
    return sum(map(counts, rounds)) < state.recipe.capabilities[step.capability].polish


def _is_asked_for(state: State, steps: list[Step]) -> bool:
    """Whether a person had their say between the first of these steps and the last."""
    before_last = {step.index for step in steps[:-1]}
    decisions = (step.sent_back for step in steps[:-1])
    instructed = any(after in before_last for after, _ in state.instructions)
    return instructed or any(decision and decision.by == "human" for decision in decisions)


def better_draft(state: State, step: Step) -> Step | None:
    """The draft to go back to, if this step is polish that did not improve on it."""
    if step.move.cause != "polish" or _score(step) is None or step.route:
        return None
    steps = state.steps
    draft = next(each for each in reversed(steps[:-1]) if each.outcome != "interrupted")
    if _is_asked_for(state, steps[steps.index(draft) :]):
        return None
    higher = (_score(step) or 0) > (_score(draft) or 0)
    return None if higher and not step.failure and _rulings(step) <= _rulings(draft) else draft


def _rulings(step: Step) -> set[str]:
    """The verdicts on hypotheses, as they stand and as the report misstates them."""
    judged = (j for verdict in step.verdicts.values() for j in verdict.judgements)
    return {f"{j.criterion} {j.result}" for j in judged if j.kind == "hypothesis"} | {
        finding.message for finding in step.findings if finding.kind == "verdict_misstated"
    }
