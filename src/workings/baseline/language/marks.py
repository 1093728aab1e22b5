"""What the words of a question are marked as. training/MARKUP.md explains each role and cue."""

from dataclasses import dataclass
from typing import Literal, get_args

from workings.baseline.catalogue import Variable
from workings.baseline.routines.analysis import Condition

ColumnRole = Literal[
    "y", "x", "modifier", "adjust", "block", "each", "keep", "omit", "unit", "random", "weight",
    "pair", "time", "event", "told", "drop", "use",
]  # fmt: skip
Cue = Literal[
    "mean", "median", "sd", "variance", "range", "total", "share", "count", "hazard", "against",
    "relative", "mutual", "jointly", "logs", "screen", "overview", "repeated", "about", "next",
    "cannot",
]  # fmt: skip
Role = ColumnRole | Cue | Literal["none"]
Form = Literal[
    "plain", "groups", "log", "/", "%", "-", "time", "rest", "==", "!=", "<", "<=", ">", ">=", ".."
]  # fmt: skip
"""What the words do with their column."""

COLUMN_ROLES: tuple[Role, ...] = get_args(ColumnRole)
ROLES: tuple[Role, ...] = ("none", *COLUMN_ROLES, *get_args(Cue))
FORMS: tuple[Form, ...] = get_args(Form)
CONDITIONAL = FORMS[FORMS.index("==") :]


@dataclass(frozen=True)
class Mark:
    """Some words of a sentence, and one thing that they may mean."""

    places: range
    said: str
    role: Role
    form: Form = "plain"
    variable: Variable | None = None
    conditions: tuple[Condition, ...] = ()
    """They all hold. A range has two."""
    fault: str = ""
    """Why the words give no column, or no condition on it."""
    spare: tuple[str, ...] = ()
    """The words that the name does not account for, and that are taken only to describe it."""
