"""The audit: checks of a study that need no model."""

from workings.auditing.examination import Examination
from workings.auditing.records import Audit, GradedNumber
from workings.auditing.study import Study, open_study

__all__ = ["Audit", "Examination", "GradedNumber", "Study", "open_study"]
