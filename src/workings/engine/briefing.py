"""What a step is told beyond its capability's own template."""

from workings.checks.voices import IDEAS
from workings.core.demands import open_demands
from workings.core.layout import CODE, NOTES, OUTPUTS, SKILLS
from workings.core.messages import WorkRequest, WorkResult
from workings.core.problems import open_problems
from workings.core.state import State
from workings.core.steps import Move, Step
from workings.core.text import clip
from workings.core.verdicts import errors_first
from workings.core.visits import counts
from workings.routing import Menu
from workings.store import Store

_FILES_NAMED = 8
_STEPS_RECALLED = 6


def _last_counted(state: State) -> Step | None:
    """A step that takes up an interrupted one is told what that one was."""
    return next(filter(counts, reversed(state.steps)), None)


def problems(state: State) -> list[str]:
    """What is left wrong, errors first. Findings that need an answer are listed apart."""
    found = [each for each in open_problems(state) if each.kind != "unanswered_finding"]
    step = _last_counted(state)
    if step is None or not state.stands(step.index):
        return list(map(str, found))
    # At a person's gate the critics advise the person, who says what to pass on.
    advisers = {use.name for use in state.recipe.reviewers if state.settings.approve == "human"}
    verdicts = (verdict for name, verdict in step.verdicts.items() if name not in advisers)
    found += (f for verdict in verdicts for f in verdict.findings if f.kind != "critic_unheard")
    said = [step.failure.message] if step.failure and step.outcome == "failed" else []
    if (decision := step.sent_back) and decision.by == "agent":
        said += [decision.feedback or "", *map(str, decision.comments)]
    said += map(str, errors_first(found))
    return list(dict.fromkeys(said))


def all_problems(state: State) -> list[str]:
    return [str(problem) for problem in open_problems(state)]


def skills(state: State, name: str) -> dict[str, str]:
    """The description of each skill that suits the study, by its path."""
    capability, intake = state.recipe.capabilities[name], state.result("intake-stage")
    field = state.settings.field or (str(intake["field"]) if isinstance(intake, dict) else "")
    suited = (skill for skill in state.skills if skill.suits(field) and capability.view == "write")
    return {f"{SKILLS}/{skill.name}/SKILL.md": clip(skill.description, 140) for skill in suited}


def owed(state: State, name: str) -> dict[str, str]:
    """The findings that a step has to answer. A host's roles cannot be held to a form of reply."""
    capability = state.recipe.capabilities[name]
    if capability.view != "write" or capability.role == "host":
        return {}
    return {each.demand.id: each.demand.text for each in open_demands(state, "finding")}


def brief(state: State, move: Move) -> dict[str, object]:
    name, last = move.capability, _last_counted(state)
    findings, obligations = owed(state, name), open_demands(state, "obligation")
    route = last.route if last and move.cause == "route" else None
    sent = route and route.proposed == name and not route.refusal
    forward = last is not None and name in state.recipe.capabilities[last.capability].next[:1]
    return {
        "sent_because": clip(route.reason, 500) if route and sent and not forward else "",
        "anchored": bool(last and last.sent_back and last.sent_back.comments),
        "findings": [f"{n}: {clip(text, 1600 // len(findings))}" for n, text in findings.items()],
        "obligations": [clip(each.demand.text, 150) for each in obligations[:5]],
        "skills": list(skills(state, name).items()),
        "ideas": IDEAS if _wants_ideas(state, name) else "",
        "may_ask": cruxes_left(state, name) > 0,
    }


def _wants_ideas(state: State, name: str) -> bool:
    proposes = state.recipe.capabilities[name].gives("hypotheses")
    return proposes and any(each.verdict.ideas for each in state.checked)


def cruxes_left(state: State, name: str) -> int:
    capability, use = state.recipe.capabilities[name], state.recipe.crux
    if use is None or capability.view != "write" or capability.role != "worker":
        return 0
    most = use.options.get("most")
    asked = sum(event.check == use.name for _, event in state.checks)
    return most - asked if isinstance(most, int) else 0


def choices(state: State, store: Store, menu: Menu) -> dict[str, object]:
    """What the agent is told of the moves that follow."""
    chooses = menu.has_choice and state.recipe.routing.policy == "agent"
    return {
        "menu": menu if chooses or (menu.always_shown and menu.closed) else None,
        "checkpoint": _checkpoint(state, store) if chooses and menu.checkpoint else [],
    }


def _checkpoint(state: State, store: Store) -> list[str]:
    last = state.last
    files = store.files(last.after) if last and last.after else {}
    lines = [
        f"Step {step.index}, {step.capability}: {step.outcome}, "
        + ("changed files" if step.changed else "changed no file")
        for step in state.steps[-_STEPS_RECALLED:]
    ]
    for folder in (CODE, OUTPUTS, "report"):
        inside = [clip(path, 50) for path in files if path.startswith(f"{folder}/")]
        more = f" and {len(inside) - 4} more" if len(inside) > 4 else ""
        lines.append(f"{folder}/ has {', '.join(inside[:4]) or 'nothing'}{more}")
    if last and (native := state.recipe.capabilities[last.capability].next):
        lines.append(f"In the host's own order, {native[0]} follows {last.capability}")
    return [*lines, f"Steps left: {state.limits.steps - sum(map(counts, state.history))}"]


def messages(state: State, store: Store, move: Move) -> list[str]:
    """Every message so far as a line of JSON, ending with the request for this move."""
    sent: list[WorkRequest | WorkResult] = []
    earlier = None
    for step in state.steps:
        sent += [_request(state, earlier, step.index, step.capability), _result(store, step)]
        earlier = step
    sent.append(_request(state, earlier, len(state.history) + 1, move.capability))
    return [message.model_dump_json(exclude_none=True) for message in sent]


def _request(state: State, earlier: Step | None, index: int, name: str) -> WorkRequest:
    route = earlier and earlier.route
    return WorkRequest(
        step=index,
        sender=earlier.capability if earlier else "researcher",
        recipient=name,
        objective=state.recipe.capabilities[name].objective,
        reason=clip(route.reason, 300) if route and not route.refusal else "",
    )


def _result(store: Store, step: Step) -> WorkResult:
    changes = store.changes(step.before, step.after or step.before)
    paths = [clip(path, 80) for path in changes if not path.startswith((".", f"{NOTES}/"))]
    verdict = step.verdicts.get("contract")
    return WorkResult(
        step=step.index,
        sender=step.capability,
        outcome=step.outcome,
        summary=clip(step.reply, 800),
        artifacts=tuple(paths[:_FILES_NAMED]),
        verdict=verdict and verdict.result,
    )
