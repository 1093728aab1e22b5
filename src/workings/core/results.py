"""The structured replies that a capability can ask for, by the names that recipes use."""

from workings.core.induction import Goals, Grounding, Survey
from workings.core.result import Result
from workings.core.reviews import Critique, Quality, Review
from workings.core.rubric import Rubric
from workings.core.task import Plan

RESULTS: dict[str, type[Result]] = {
    "plan": Plan,
    "goals": Goals,
    "grounding": Grounding,
    "survey": Survey,
    "rubric": Rubric,
    "quality": Quality,
    "review": Review,
    "critique": Critique,
}
