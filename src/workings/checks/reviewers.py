"""The critics at a gate. A supported verdict approves, a refuted one refuses, and no other does."""

from collections.abc import Sequence

from workings.checks.anchors import anchored
from workings.checks.protocol import Scene, Variables
from workings.checks.voices import charters, unheard
from workings.core.demands import next_number, open_demands, standing_rules
from workings.core.layout import REPORT, page_file
from workings.core.reviews import Assessment
from workings.core.steps import Failure
from workings.core.text import clip, likeness
from workings.core.verdicts import Demand, Finding, Objection, Verdict

_SAME_OBLIGATION = 0.7


def reviewer(scene: Scene) -> Verdict:
    """One voice. It steps aside for a panel that has spoken."""
    if _said(scene):
        return Verdict(result="inconclusive")
    (reply,) = scene.ask(Assessment, _brief(scene))
    return unheard("the reviewer", reply) if isinstance(reply, Failure) else _verdict(scene, reply)


def second(scene: Scene) -> Verdict:
    """Another model. At an agent's gate it is asked only about an approval, so it can only veto."""
    said = _said(scene)
    if "refuted" in said or (scene.state.settings.approve == "agent" and not said):
        return Verdict(result="inconclusive")
    (reply,) = scene.ask(Assessment, _brief(scene))
    if isinstance(reply, Failure):
        return unheard("the second model", reply)
    verdict = _verdict(scene, reply.model_copy(update={"obligations": (), "confirmed": ()}))
    return verdict.model_copy(update={"changed": int(verdict.result == "refuted")})


def panel(scene: Scene) -> Verdict:
    """The seats and the chair review alone, the seats deliberate, and the chair decides."""
    brief, seats = _brief(scene), charters(scene)
    lone, *first = scene.ask(Assessment, brief, *({**brief, **seat} for seat in seats))
    views = {n: said for n, said in enumerate(first) if not isinstance(said, Failure)}
    absent = [
        finding
        for seat, said in zip(seats, first, strict=True)
        if isinstance(said, Failure)
        for finding in unheard(f"the {seat['voice']}'s seat", said).findings
    ]
    if not views:
        return Verdict(result="inconclusive", findings=tuple(absent[:1]))

    def minutes() -> list[str]:
        return [f"The {seats[n]['voice']}: {_minute(scene, said)}" for n, said in views.items()]

    if any(said.decision == "revise" or said.objections for said in views.values()):
        heard = ({**brief, **seats[n], "minutes": minutes()} for n in views)
        again = dict(zip(views, scene.ask(Assessment, *heard), strict=True))
        views |= {n: said for n, said in again.items() if not isinstance(said, Failure)}
    (chair,) = scene.ask(Assessment, {**brief, "minutes": minutes()})
    blocking = [each for said in views.values() for each in said.objections if each.blocking]
    if isinstance(chair, Failure):
        silence = unheard("the chair", chair)
        if not anchored(scene.folder.workspace, blocking):
            return silence
        absent += silence.findings
        chair = Assessment(decision="revise", reason="A seat has a blocking objection.")
    verdict = _verdict(scene, chair, blocking)
    control = None if isinstance(lone, Failure) else _verdict(scene, lone).result
    return verdict.model_copy(
        update={
            "findings": (*verdict.findings, *absent),
            "control": control and ("approve" if control == "supported" else "revise"),
            "changed": control and int(control != verdict.result),
        }
    )


def _said(scene: Scene) -> set[str]:
    """What the critics before this one decided at this gate."""
    names = (use.name for use in scene.state.recipe.reviewers if use.name in scene.earlier)
    return {str(scene.earlier[name].result) for name in names} - {"inconclusive"}


def _brief(scene: Scene) -> Variables:
    state, step = scene.state, scene.step
    subject = REPORT
    if step and step.capability in state.results:
        subject = page_file(step.capability)
    found = [finding for verdict in scene.earlier.values() for finding in verdict.findings]
    return {
        "work": step.contract.objective if step else "The whole study, as it would be delivered.",
        "subject": subject,
        "faults": [clip(str(each), 200) for each in found if each.severity == "error"][:8],
        "owed": [
            f"{each.demand.id}: {clip(each.demand.text, 200)}"
            for each in open_demands(state, "obligation")[:10]
        ],
        "rules": [clip(rule, 200) for rule in standing_rules(state)[-10:]],
        "voice": "",
        "minutes": [],
    }


def _minute(scene: Scene, said: Assessment) -> str:
    objections = anchored(scene.folder.workspace, said.objections)
    points = (f"{'Blocking' if each.blocking else 'Minor'}: {each}" for each in objections)
    return clip(" ".join([f"{said.decision}. {said.reason}", *points]), 1000)


def _verdict(scene: Scene, said: Assessment, others: Sequence[Objection] = ()) -> Verdict:
    """A blocking objection overrides an approval, whoever made it."""
    raised = list(dict.fromkeys([*said.objections, *others]))
    comments = anchored(scene.folder.workspace, raised)
    overridden = said.decision == "approve" and any(each.blocking for each in comments)
    approved = said.decision == "approve" and not overridden
    reason = "A blocking objection overrides the approval." if overridden else said.reason
    notes = map(str, comments if approved else (reason, *comments))
    return Verdict(
        result="supported" if approved else "refuted",
        summary=reason,
        findings=tuple(Finding(kind="objection", severity="warning", message=n) for n in notes),
        comments=comments,
        dropped=len(raised) - len(comments),
        demands=_obligations(scene, said.obligations) if approved else (),
        confirmed=tuple(name.strip().upper() for name in said.confirmed),
    )


def _obligations(scene: Scene, texts: Sequence[str]) -> tuple[Demand, ...]:
    owed = [each.demand.text for each in open_demands(scene.state, "obligation")]
    new = (t for t in dict.fromkeys(texts) if all(likeness(t, o) < _SAME_OBLIGATION for o in owed))
    return tuple(
        Demand(id=f"O{number}", kind="obligation", text=text)
        for number, text in enumerate(new, next_number(scene.state, "obligation"))
    )
