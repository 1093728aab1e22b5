"""Several independent voices on one matter: ideas before the hypotheses, and advice on a crux."""

from collections.abc import Sequence

from workings.checks.protocol import Scene
from workings.core.layout import NOTES
from workings.core.reviews import Advice, Idea, Ideas
from workings.core.steps import Failure
from workings.core.text import clip, likeness
from workings.core.verdicts import Finding, Verdict

IDEAS = f"{NOTES}/ideas.md"
CRUX = f"{NOTES}/crux.md"
_SAME_IDEA = 0.6


def charters(scene: Scene) -> list[dict[str, object]]:
    return [{"voice": name, "charter": text} for name, text in scene.table("voices").items()]


def unheard(who: str, failure: Failure) -> Verdict:
    """A critic that gave no usable reply has agreed to nothing."""
    message = f"{who} was not heard: {clip(failure.message, 300).rstrip('.')}"
    finding = Finding(kind="critic_unheard", severity="warning", message=message)
    return Verdict(result="inconclusive", findings=(finding,))


def ideation(scene: Scene) -> Verdict:
    """Like ideas are merged. More proposers rank an idea higher, and then their own order does."""
    if any(each.verdict.ideas for each in scene.state.checked):
        return Verdict(result="inconclusive")
    replies = scene.ask(Ideas, *charters(scene))
    groups: list[list[tuple[int, int, Idea]]] = []
    for voice, reply in enumerate(replies):
        for rank, idea in enumerate(() if isinstance(reply, Failure) else reply.ideas):
            alike = (g for g in groups if likeness(g[0][2].statement, idea.statement) >= _SAME_IDEA)
            if (group := next(alike, None)) is None:
                groups.append(group := [])
            group.append((voice, rank, idea))
    if failure := _total_failure(replies):
        return unheard("ideation", failure)
    ranked = sorted(
        (
            (len({voice for voice, _, _ in g}), min(rank for _, rank, _ in g), g[0][2])
            for g in groups
        ),
        key=lambda each: (-each[0], each[1]),
    )
    lines = [
        f"{place}. {idea.statement} Test: {idea.test} (from {backers} of {len(replies)} proposers)"
        for place, (backers, _, idea) in enumerate(ranked, 1)
    ]
    return Verdict(
        result="supported",
        ideas=tuple(idea.statement for _, _, idea in ranked),
        attachments={IDEAS: "\n".join(["# Ideas for hypotheses, the best first", "", *lines, ""])},
    )


def crux(scene: Scene) -> Verdict:
    question = clip(str(scene.options["question"]), 2000)
    voices = [voice | {"question": question} for voice in charters(scene)]
    replies = scene.ask(Advice, *voices)
    if failure := _total_failure(replies):
        return unheard("the crux's voices", failure)
    answers = [
        f"## The {voice['voice']}\n\n{reply.answer}"
        + (f"\n\nTo check: {reply.check}" if reply.check else "")
        for voice, reply in zip(voices, replies, strict=True)
        if not isinstance(reply, Failure)
    ]
    page = "\n\n".join(["# A crux", question, *answers]) + "\n"
    return Verdict(result="supported", attachments={CRUX: page})


def _total_failure(replies: Sequence[object]) -> Failure | None:
    failures = [reply for reply in replies if isinstance(reply, Failure)]
    return failures[0] if failures and len(failures) == len(replies) else None
