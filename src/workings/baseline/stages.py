"""The baseline's one study, told a stage at a time."""

from collections.abc import Sequence
from typing import Any

from workings.baseline import planning
from workings.baseline.report import wordings
from workings.baseline.routines.analysis import RESULTS
from workings.baseline.script import ANALYSIS
from workings.baseline.wording import listed, render
from workings.baseline.work import StudyWork
from workings.core.layout import REPORT, RUN_SCRIPT
from workings.core.steps import Failure
from workings.methods.stages.design import MAX_PLANNED, Design, DesignStage, Planned
from workings.methods.stages.records import (
    AnalysisStage,
    Delivered,
    HypothesesStage,
    IntakeStage,
    ReportedClaim,
    StageResult,
    WritingStage,
)
from workings.store import place

_SUGGESTIONS = (
    "If it has misread the question, give the analysis as a formula.",
    "Name a column to adjust for.",
    "Use an agent with a language model for this stage.",
)
_READ_THE_TABLES = (
    "import sys, pathlib; sys.path.insert(0, 'code'); import analysis, routines.reading as r; "
    "print([len(r.read(table, pathlib.Path())) for table in analysis.TABLES.values()], 'rows')"
)
_RELEASE = ("report/release-notes.md", "report/reproducibility.md", "report/summary.md")


def _told(work: StudyWork, done: str, found: Sequence[str] = (), *files: str) -> dict[str, Any]:
    """The fields that every stage's result has."""
    return {
        "done": (done,),
        "key_results": tuple(found) or tuple(map(planning.declared, wordings(work.study))),
        "files": files,
        "decisions": ("Each method was chosen by fixed rules, with no language model.",),
        "suggestions": _SUGGESTIONS,
    }


def _page(work: StudyWork, page: str, **more: object) -> str:
    study, question = work.study, work.call.task.question
    known = {"study": study, "wordings": wordings(study), "results": work.results}
    text = render("page.md", page=page, question=question, rulings=work.rulings, **known, **more)
    place(work.call.workspace, page, text)
    return page


def _verdicts(work: StudyWork) -> list[str]:
    return [f"{each.hypothesis} is {each.verdict}" for each in work.rulings]


def intake(work: StudyWork) -> IntakeStage:
    goals, unclear = planning.goals(work.call.task.question).goals, planning.limits(work.study)
    return IntakeStage(**_told(work, "Read the question."), goals=goals, questions=unclear)


def hypotheses(work: StudyWork) -> HypothesesStage:
    stated = planning.hypotheses(work.study)
    told = _told(work, "Stated one for each test.", [each.statement for each in stated])
    return HypothesesStage(**told, hypotheses=stated)


def design(work: StudyWork) -> DesignStage:
    """An exploratory analysis is no part of what is promised, unless there is no other."""
    every = wordings(work.study)
    planned = [w for w in every if w.analysis.key[0] != "e"] or every
    keys = [w.analysis.key for w in planned][:MAX_PLANNED]
    return DesignStage(
        **_told(work, "Chose each model.", ["One analysis is declared for each question."]),
        data=f"The rows of {listed(spec.path for spec in work.study.specs.values())}.",
        metrics=tuple(Planned(name=key.upper(), at=f"{RESULTS}#/{key}") for key in keys),
        analysis=" ".join(f"{w.analysis.key.upper()}. {planning.declared(w)}" for w in planned),
        threats="Only the columns that the question names are adjusted for.",
        not_applicable={
            "baselines": "Each test is against its own null hypothesis.",
            "seeds": "No model is trained at random, and any resampling has one fixed seed.",
            "splits": "Nothing is predicted, so no rows are held out.",
            "figures": "One is drawn for each analysis whose results allow it.",
            "tables": "The report's tables follow from the kind of each result.",
        },
        amendment_reason="The researcher's feedback changed the analyses."
        * bool(work.call.feedback),
    )


def departures(work: StudyWork) -> list[dict[str, str]]:
    """How feedback has since changed the planned analyses. Adding one is no departure."""
    stored = work.call.results.get("design")
    if not (work.call.feedback and isinstance(stored, dict) and "metrics" in stored):
        return []
    plan = Design.model_validate(stored, extra="ignore")
    now = {w.analysis.key.upper(): planning.declared(w) for w in wordings(work.study)}
    changed = (e.name for e in plan.metrics if f"{e.name}. {now.get(e.name)}" not in plan.analysis)
    reason = "The researcher's feedback changed this analysis."
    return [{"name": name, "reason": reason} for name in changed]


def analysis(work: StudyWork) -> AnalysisStage | Failure:
    if failure := work.analyse_if_needed():
        return failure
    # Each visit has to write the page anew, and a further question changes no verdict.
    page = _page(work, "stages/analysis.md", asked=work.call.feedback)
    told = _told(work, "Applied the frozen rules.", _verdicts(work), page)
    return AnalysisStage(**told, verdicts=work.rulings)


def writing(work: StudyWork) -> WritingStage | Failure:
    keys = listed(each.key.upper() for each in work.study.analyses)
    goals = [
        (f"Goal {g.id} is taken up under {keys}", g) for g in planning.standing_goals(work.call)
    ]
    if failure := work.report([(quote, goal.statement) for quote, goal in goals]):
        return failure
    claims = zip(_verdicts(work), work.rulings, strict=True)
    return WritingStage(
        **_told(work, "Wrote the report from the results.", _verdicts(work), REPORT),
        claims=tuple(ReportedClaim(quote=said, rests_on=each.hypothesis) for said, each in claims),
        deliverables=tuple(Delivered(goal=goal.id, quote=quote) for quote, goal in goals),
    )


def plain(work: StudyWork) -> StageResult | Failure | None:
    """The stages that share one kind of result. None for one that it does not know."""
    failure = None
    match work.call.capability:
        case "literature":
            found = planning.grounding(work.call)
            said = f"inconclusive: it lists {len(found.core_papers)} papers, and has read none."
            page = _page(work, "stages/literature.md", grounding=found)
            told = _told(work, "Searched for papers.", [said], page)
        case "design":  # In a recipe that keeps no record of it.
            told = _told(work, "Chose each model.", (), _page(work, "stages/design.md"))
        case "implementation":
            work.write_code()
            failure = work.execute(["python3", "-B", "-c", _READ_THE_TABLES])
            done = "Wrote the analysis, loaded it and read the tables. No result was computed."
            told = _told(work, done, ["The code loads and reads."], ANALYSIS, RUN_SCRIPT)
        case "experiments":
            failure = work.analyse()
            told = _told(work, f"Ran {RUN_SCRIPT}.", [f"The results are in {RESULTS}."], RESULTS)
        case "dissemination":
            pages = [_page(work, page) for page in _RELEASE]
            told = _told(work, "Wrote three short pages.", _verdicts(work), *pages)
        case _:
            return None
    return failure or StageResult(**told)
