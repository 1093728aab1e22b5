"""The structured replies that a capability can ask for, by the names that recipes use."""

from workings.core import plans, reviews, stages
from workings.core.asides import Choosing
from workings.core.hypotheses import Deciding, Proposing
from workings.core.induction import Goals, Grounding, Survey
from workings.core.result import Result
from workings.core.rubric import Rubric

RESULTS: dict[str, type[Result]] = {
    "plan": plans.Plan,
    "protocol": plans.Protocol,
    "strategy": plans.Strategy,
    "goals": Goals,
    "grounding": Grounding,
    "survey": Survey,
    "rubric": Rubric,
    "hypotheses": Proposing,
    "verdicts": Deciding,
    "stage": stages.StageResult,
    "intake-stage": stages.Intake,
    "hypotheses-stage": stages.Hypotheses,
    "analysis-stage": stages.Analysis,
    "writing-stage": stages.Writing,
    "quality": reviews.Quality,
    "review": reviews.Review,
    "critique": reviews.Critique,
    "attack": reviews.Attack,
    "assessment": reviews.Assessment,
    "ideas": reviews.Ideas,
    "advice": reviews.Advice,
    "choice": Choosing,
}
