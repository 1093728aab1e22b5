"""Copies of the supplied data in which the values differ and everything else is as it was."""

from workings.auditing.perturbing.columns import Manner
from workings.auditing.perturbing.folder import Perturbation, perturb

__all__ = ["Manner", "Perturbation", "perturb"]
