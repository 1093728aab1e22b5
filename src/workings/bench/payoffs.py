"""What each move has paid among comparable runs, and what that is enough to propose.

A run counts once for a move, by what it did the first time that the move was on offer. Counting
later offers would favour a move merely because long runs meet it more often.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from workings.bench import paired
from workings.bench.archive import Archived, Choice
from workings.core.errors import WorkingsError
from workings.core.record import Record

LEVEL = 0.05
# Runs, over FEWEST_PAIRS tasks or more, that must have passed a move by before it is worth a try.
FEWEST_OFFERS = 10


class Payoff(Record):
    """How much higher the runs that took a move scored than those that declined it.

    `tasks` counts the tasks with comparable runs of both kinds. Each is one pair.
    """

    recipe: str
    after: str
    move: str
    measure: str | None
    offered: int
    taken: int
    tasks: int
    payoff: float | None = None
    extra_cost_usd: float | None = None
    p: float | None = None
    p_corrected: float | None = None


class Proposal(Record):
    """`order` is a value for the setting `prefer`."""

    recipe: str
    after: str
    kind: Literal["reorder", "try"]
    order: tuple[str, ...]
    reason: str


class Report(Record):
    """What `workings archive --json` prints."""

    runs: int
    scored: int
    payoffs: tuple[Payoff, ...]
    proposals: tuple[Proposal, ...]
    unreadable: tuple[str, ...]


class _Offer(NamedTuple):
    run: Archived
    taken: bool


def weigh(runs: Sequence[Archived], unreadable: Sequence[str] = ()) -> Report:
    offers: dict[tuple[str, str, str, str | None], list[_Offer]] = defaultdict(list)
    forks: dict[tuple[str, str], list[tuple[str, str, Choice]]] = defaultdict(list)
    for run in runs:
        first: dict[tuple[str, str], bool] = {}
        for choice in run.choices:
            forks[run.recipe, choice.after].append((run.run, run.task, choice))
            for move in choice.offered:
                first.setdefault((choice.after, move), move == choice.taken)
        for (after, move), taken in first.items():
            offers[run.recipe, after, move, run.measure].append(_Offer(run, taken))
    payoffs = [_payoff(*key, offers[key]) for key in sorted(offers, key=str)]
    # A test that could never reach the level costs the others nothing.
    tested = [at for at, each in enumerate(payoffs) if each.tasks >= paired.FEWEST_PAIRS]
    for at, p in zip(tested, paired.holm([payoffs[at].p or 1.0 for at in tested]), strict=True):
        payoffs[at] = payoffs[at].model_copy(update={"p_corrected": p})
    proposals = (_proposal(*fork, forks[fork], payoffs) for fork in sorted(forks))
    return Report(
        runs=len(runs),
        scored=sum(run.score is not None for run in runs),
        payoffs=tuple(payoffs),
        proposals=tuple(filter(None, proposals)),
        unreadable=tuple(unreadable),
    )


def _payoff(
    recipe: str, after: str, move: str, measure: str | None, offers: list[_Offer]
) -> Payoff:
    gains = list(_gains(offers, lambda run: run.score))
    costs = list(_gains(offers, lambda run: run.usage.cost_usd))
    return Payoff(
        recipe=recipe,
        after=after,
        move=move,
        measure=measure,
        offered=len(offers),
        taken=sum(offer.taken for offer in offers),
        tasks=len(gains),
        payoff=float(paired.mean(gains)) if gains else None,
        extra_cost_usd=float(paired.mean(costs)) if costs else None,
        p=paired.sign_flip(gains)[0] if gains else None,
    )


def _gains(offers: list[_Offer], value: Callable[[Archived], float | None]) -> Iterator[Fraction]:
    """For each task, taking the move less declining it, among runs with the same setting."""
    groups: dict[tuple[str, str], tuple[list[Fraction], list[Fraction]]] = {}
    for run, taken in offers:
        if (amount := value(run)) is not None:
            sides = groups.setdefault((run.task, run.setting), ([], []))
            sides[taken].append(paired.rational(amount))
    by_task = defaultdict(list)
    for (task, _), (declined, took) in groups.items():
        if declined and took:
            by_task[task].append(paired.mean(took) - paired.mean(declined))
    return map(paired.mean, by_task.values())


def _proposal(
    recipe: str, after: str, choices: list[tuple[str, str, Choice]], payoffs: list[Payoff]
) -> Proposal | None:
    orders = Counter(choice.offered for _, _, choice in choices).most_common()
    usual = list(dict.fromkeys(move for order, _ in orders for move in order))
    own = [each for each in payoffs if (each.recipe, each.after) == (recipe, after)]
    shown = [each for each in own if (each.p_corrected or 1.0) < LEVEL]
    # A move that has paid by one measure and cost by another stays where it is.
    signs = {m: {(e.payoff or 0) > 0 for e in shown if e.move == m} for m in usual}
    order = sorted(usual, key=lambda move: (signs[move] == {False}) - (signs[move] == {True}))
    if order != usual:
        reason = " ".join(
            f"Taking {each.move} scored {each.payoff:+.3g} over {each.tasks} tasks "
            f"(corrected p = {each.p_corrected:.2g})."
            for each in shown
        )
        return Proposal(recipe=recipe, after=after, kind="reorder", order=order, reason=reason)
    for move in usual[1:]:
        offered = {(run, task) for run, task, choice in choices if move in choice.offered}
        tasks = len({task for _, task in offered})
        enough = len(offered) >= FEWEST_OFFERS and tasks >= paired.FEWEST_PAIRS
        if enough and all(choice.taken != move for _, _, choice in choices):
            order = [move, *(other for other in usual if other != move)]
            reason = f"{move} was open in {len(offered)} runs on {tasks} tasks, and never taken."
            return Proposal(recipe=recipe, after=after, kind="try", order=order, reason=reason)
    return None


def steering(report: Report, recipe: str) -> str:
    """Settings in TOML. They only reorder the moves that are open, so they can open no guard."""
    proposals = [each for each in report.proposals if each.recipe == recipe]
    if not proposals:
        raise WorkingsError(f"The archive proposes nothing for {recipe}. It needs more runs of it.")
    lines = ["[prefer]"]
    for each in proposals:
        after, order = (json.dumps(part, ensure_ascii=False) for part in (each.after, each.order))
        lines += [f"# {' '.join(each.reason.split())}", f"{after} = {order}"]
    return "\n".join([*lines, ""])
