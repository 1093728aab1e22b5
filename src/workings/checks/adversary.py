"""The adversary: it attacks the experiments and the analysis, and each finding must be answered."""

import hashlib

from workings.checks.anchors import anchored
from workings.checks.protocol import Scene
from workings.checks.voices import unheard
from workings.core.demands import demands, next_number
from workings.core.layout import CODE, IMAGES, OUTPUTS
from workings.core.reviews import Attack
from workings.core.steps import Failure
from workings.core.text import clip
from workings.core.verdicts import Demand, Verdict

# It can always find something more, so it gets few rounds at each capability.
ROUNDS = 2


def adversary(scene: Scene) -> Verdict:
    state, step = scene.state, scene.step
    files = scene.store.files(scene.snapshot)
    if step is None or not any(path.startswith(f"{OUTPUTS}/") for path in files):
        return Verdict(result="inconclusive")
    # New work is new code, results or figures, or the first verdicts on them.
    work = [scene.store.entry(scene.snapshot, folder) for folder in (CODE, OUTPUTS, IMAGES)]
    decides = state.recipe.capabilities[step.capability].gives("verdicts")
    basis = hashlib.sha256(repr((work, decides)).encode()).hexdigest()
    attacks = [(s, s.verdicts["adversary"]) for s in state.steps if "adversary" in s.verdicts]
    rounds = sum(bool(v.basis) for s, v in attacks if s.capability == step.capability)
    if rounds >= ROUNDS or any(verdict.basis == basis for _, verdict in attacks):
        return Verdict(result="inconclusive")
    raised = [clip(each.demand.text, 200) for each in demands(state)][-12:]
    (reply,) = scene.ask(Attack, {"raised": raised})
    if isinstance(reply, Failure):
        return unheard("the adversary", reply)
    comments = anchored(scene.folder.workspace, reply.findings)
    return Verdict(
        result="refuted" if comments else "supported",
        comments=comments,
        dropped=len(reply.findings) - len(comments),
        demands=tuple(
            Demand(id=f"F{number}", kind="finding", text=str(each), blocking=each.blocking)
            for number, each in enumerate(comments, next_number(state, "finding"))
        ),
        basis=basis,
    )
