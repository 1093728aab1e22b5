"""Running a study's code again in a clean copy, on the supplied data and on perturbed data."""

from workings.auditing.replaying.replayer import replay
from workings.auditing.replaying.stage import Conditions

__all__ = ["Conditions", "replay"]
