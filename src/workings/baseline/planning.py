"""The study in the terms that recipes plan in: goals, hypotheses, criteria and a review."""

import re
from typing import Any

from workings.agents.protocol import Call
from workings.baseline import words
from workings.baseline.language.question import sentences
from workings.baseline.report import wordings
from workings.baseline.routines.analysis import ALPHA, RESULTS
from workings.baseline.study import DeclaredStudy
from workings.baseline.wording import Wording, code, phrase
from workings.core.errors import WorkingsError
from workings.core.layout import REPORT
from workings.core.text import folded
from workings.methods.hypotheses.records import Hypothesis, NumericRule, Plan, Protocol
from workings.methods.judgements import Quotation
from workings.methods.rubric.induction import (
    MAX_GOALS,
    MAX_PAPERS,
    Goal,
    GoalNotes,
    Goals,
    GoalSurvey,
    Grounding,
    Survey,
)
from workings.methods.rubric.records import Artifact, Criterion, Opinion, Review, Rubric

MAX_QUERIES = 3
_QUERY_WORDS = 6


def goals(question: str) -> Goals:
    """One goal for each clause that asks something or, if none does, for every clause."""
    parts = list({folded(clause): clause for clause in sentences(question)}.values())
    asked = (
        parts if "?" not in question or parts[-1].endswith("?") else [p for p in parts if "?" in p]
    )
    numbered = enumerate((asked or [question])[:MAX_GOALS], 1)
    return Goals(goals=tuple(Goal(id=f"G{n}", statement=text, quote=text) for n, text in numbered))


def standing_goals(call: Call) -> tuple[Goal, ...]:
    stored = call.results.get("goals") or call.results.get("intake")
    own = Goals.model_validate(stored, extra="ignore") if stored else goals(call.task.question)
    return own.goals


def grounding(call: Call) -> Grounding:
    """It can find papers and cannot read them, so its notes name papers and nothing else."""
    standing = standing_goals(call)
    found: dict[str, tuple[str, ...]] = {}
    for goal in standing[:MAX_QUERIES]:
        if call.search is None:
            break
        said = words.texts(goal.quote or goal.statement)
        telling = dict.fromkeys(w for w in said if w.isalpha() and w not in words.FUNCTION)
        try:
            results = call.search(" ".join(list(telling)[:_QUERY_WORDS]))
        except WorkingsError:
            continue
        found[goal.id] = tuple(paper.key for paper in results.papers)[:MAX_PAPERS]
        if results.outages and not results.papers:
            break
    ranked = sorted((rank, key) for keys in found.values() for rank, key in enumerate(keys))
    return Grounding(
        core_papers=tuple(dict.fromkeys(key for _, key in ranked))[:MAX_PAPERS],
        shortfall="The baseline lists what a search returns, and cannot read or judge a paper.",
        notes=tuple(GoalNotes(goal=g.id, papers=found.get(g.id, ())) for g in standing),
    )


def hypotheses(study: DeclaredStudy) -> tuple[Hypothesis, ...]:
    """A test that finds nothing does not show that nothing is there, so none can be refuted."""
    return tuple(
        Hypothesis(
            id=w.analysis.key.upper(),
            statement=f"{phrase('statement', w)}.",
            test=f"{code(w.formula, 2000)}: {phrase('model', w)}.",
            decision_rule=f"Supported if Holm's corrected two-sided p is below {ALPHA}, and "
            "otherwise inconclusive.",
            numeric_rule=NumericRule(
                source=f"{RESULTS}#/{w.analysis.key}/p_holm",
                supported_if="<",
                threshold=ALPHA,
                otherwise="inconclusive",
            ),
        )
        for w in wordings(study)
        if re.fullmatch(r"h\d+", w.analysis.key)
    )


def declared(wording: Wording) -> str:
    """The whole analysis on one line."""
    return " ".join(line.removeprefix("- ") for line in phrase("declared", wording).split("\n"))


def limits(study: DeclaredStudy) -> tuple[str, ...]:
    return tuple(map(str, study.refusals))


def plan(study: DeclaredStudy) -> Plan:
    return Plan(
        summary="Answer the question with classical statistics, and no language model.",
        hypotheses=hypotheses(study),
        steps=(
            *(f"{w.analysis.key.upper()}. {declared(w)}" for w in wordings(study)),
            "Write the report.",
        ),
        limits=limits(study),
    )


def survey(call: Call, study: DeclaredStudy) -> Survey:
    surveyed = {
        "data_sources": tuple(spec.path for spec in study.specs.values()),
        "feasible": tuple(phrase("statement", w) for w in wordings(study)),
        "obstacles": limits(study),
    }
    return Survey(goals=tuple(GoalSurvey(goal=g.id, **surveyed) for g in standing_goals(call)))


def _criterion(
    number: int, wording: Wording, study: DeclaredStudy, served: tuple[str, ...]
) -> Criterion:
    analysis = wording.analysis
    return Criterion(
        id=f"C{number}",
        title=f"{'Test: ' * analysis.is_test}{phrase('statement', wording)}",
        goals=served,
        priority="high",
        data_sources=(study.specs[analysis.table].path,),
        experiments=(declared(wording),),
        artifacts=(Artifact(type="result", path=RESULTS, must_show=f"The entry {analysis.key}"),),
        satisfaction_condition="The report gives this analysis's result, whatever it is.",
        risk_if_missing="The answer would rest on nothing that was measured.",
    )


def rubric(call: Call, study: DeclaredStudy) -> Rubric:
    standing = standing_goals(call)
    served = tuple(goal.id for goal in standing)
    criteria = [_criterion(n, w, study, served) for n, w in enumerate(wordings(study), 1)]
    criteria += [
        Criterion(
            id=f"C{number}",
            title=goal.statement,
            goals=(goal.id,),
            priority="high",
            artifacts=(Artifact(type="text", path=REPORT, must_show="What was achieved"),),
            satisfaction_condition="The report achieves this, or shows why the data cannot.",
            risk_if_missing="A part of the task is passed over in silence.",
        )
        for number, goal in enumerate(() if study.answers else standing, len(criteria) + 1)
    ]
    return Rubric(
        criteria=tuple(criteria),
        execution_plan=("Run every analysis from one script.", "Report from the saved results."),
        claims_to_avoid=("That an association is a cause.", "That a null result shows no effect."),
    )


def protocol(call: Call, study: DeclaredStudy) -> Protocol:
    return Protocol(
        **dict(rubric(call, study)),
        hypotheses=hypotheses(study),
        grounding=tuple(notes for notes in grounding(call).notes if notes.papers),
        limits=limits(study),
    )


def review(call: Call, study: DeclaredStudy, results: dict[str, Any]) -> Review | None:
    """Its own criteria need no judgement. None if the rubric has none of them."""
    stored = call.results.get("plan") or call.results.get("rubric")
    if not isinstance(stored, dict) or "criteria" not in stored:
        return None
    opinions = []
    for criterion in Rubric.model_validate(stored, extra="ignore").criteria:
        verdict, evidence = "inconclusive", list[Quotation]()
        for w in wordings(study):
            own = _criterion(0, w, study, criterion.goals).model_copy(update={"id": criterion.id})
            if own == criterion and (found := results.get(w.analysis.key)):
                verdict = "unmet" if "problem" in found else "met"
                heading = f"{w.analysis.key.upper()}: {phrase('statement', w)}".partition("`")[0]
                evidence = [
                    Quotation(file=REPORT, quote=heading),
                    Quotation(file=RESULTS, quote=""),
                ]
        gap = "it needs judgement, and the baseline has no language model" * (not evidence)
        opinions.append(
            Opinion(criterion=criterion.id, verdict=verdict, evidence=evidence, gap=gap)
        )
    return Review(opinions=tuple(opinions)) if any(each.evidence for each in opinions) else None
