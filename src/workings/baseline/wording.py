"""Columns, levels and conditions in words, and the templates that put them into sentences."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from workings.baseline import words
from workings.baseline.catalogue import DataTable
from workings.baseline.formula import write_formula
from workings.baseline.routines.analysis import Analysis, Condition
from workings.baseline.routines.sample import label
from workings.baseline.stored import StoredFindings
from workings.core.text import clip, printable

_DERIVED = {
    "ratio": "the ratio of {0} to {1}",
    "percent": "{0} as a percentage of {1}",
    "difference": "the change from {1} to {0}",
    "log": "the logarithm of {0}",
    "year": "year",
    "month": "month",
    "weekday": "the day of the week",
}
_COMPARISONS = {
    "==": "is",
    "!=": "is not",
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
}
_PLAIN = re.compile(r"[^\W\d_]+(?:[ _.-][^\W\d_]+)*")


def code(text: str, most: int = 200) -> str:
    text = clip(" ".join(printable(text).split()), most) or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def fenced(text: str) -> str:
    """A block in which neither markup nor numbers are taken for the report's own."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{printable(text)}\n{fence}"


def listed(items: Iterable[str], joiner: str = "and") -> str:
    *others, last = list(items) or [""]
    return f"{', '.join(others)} {joiner} {last}" if others else last


@dataclass(frozen=True)
class Wording:
    """How one analysis is put into Markdown. Names and levels stay text."""

    analysis: Analysis
    table: DataTable
    labels: StoredFindings = field(default_factory=lambda: StoredFindings({}))
    is_plain: bool = False
    """Whether the words are for a figure, which has no markup."""

    def literal(self, text: str) -> str:
        """A name that holds a number links to the record that it is only a label."""
        if self.is_plain or (_PLAIN.fullmatch(text) and "_" not in text and len(text) < 60):
            return text
        return self.labels.cite(code(text), text) if text in self.labels else code(text)

    def name(self, column: str) -> str:
        """`body_mass_g` is "body mass"."""
        for derived in self.analysis.derived:
            if derived.name == column:
                if derived.condition:
                    return f"whether {self.condition(derived.condition)}"
                return _DERIVED[derived.operation].format(*map(self.name, derived.columns))
        spelled = [column[word.start : word.end] for word in words.split(column)]
        if not _PLAIN.fullmatch(column) or len(column) > 60:
            return self.literal(column)
        spelled = spelled[:-1] if words.unit_in(column) else spelled
        return " ".join(word if word.isupper() else word.lower() for word in dict.fromkeys(spelled))

    def unit(self, column: str) -> str:
        """With the space that goes before it."""
        for derived in self.analysis.derived:
            if derived.name == column and derived.operation in ("percent", "difference"):
                return (
                    " per cent" if derived.operation == "percent" else self.unit(derived.columns[0])
                )
        known = self.table.columns.get(column)
        unit = known and (known.unit or words.unit_in(column))
        return f" {'per cent' if unit == '%' else self.literal(unit)}" if unit else ""

    def level(self, column: str, level: str) -> str:
        """A level that says little by itself, such as 2 or "yes", comes with its column."""
        if self.analysis.paired and level in self.analysis.columns:
            return self.name(level)
        for derived in self.analysis.derived:
            if derived.name == column and derived.condition:
                return (
                    f"those whose {self.condition(derived.condition)}"
                    if level == "yes"
                    else "the rest"
                )
        if level.casefold() in ("male", "female"):
            return f"{level.lower()}s"
        if len(level) > 1 and _PLAIN.fullmatch(level) and level.casefold() not in ("yes", "no"):
            return self.literal(level)
        if len(level) > 5 and not level[0].isdigit():
            return self.literal(level)
        return f"{self.name(column)} = {self.literal(level)}"

    def condition(self, condition: Condition) -> str:
        values = listed((self.literal(label(value)) for value in condition.values), "or")
        unit = self.unit(condition.column) * (condition.comparison not in ("==", "!="))
        return f"{self.name(condition.column)} {_COMPARISONS[condition.comparison]} {values}{unit}"

    @property
    def event(self) -> str:
        """The condition under which the outcome counts as having happened."""
        column = self.analysis.event or self.analysis.outcome
        tests = (each.condition for each in self.analysis.derived if each.name == column)
        return self.condition(next(tests, None) or Condition(column, "==", (self.analysis.level,)))

    @property
    def happening(self) -> str:
        """An outcome that is a share, or a time to an event."""
        analysis, flagged = self.analysis, self.analysis.level in ("1", "yes")
        name = self.name(analysis.event or analysis.outcome)
        if analysis.event:
            fatal = any(words.are_alike("death", word) for word in words.texts(name))
            plain = flagged and not fatal and name not in ("status", "event")
            return f"the time to {name}" if plain else "the survival time"
        verb = name if flagged else self.literal(analysis.level).lower()
        if re.fullmatch(r"[a-z]+ed", verb):
            active = re.match("surv|died|recov|pass|fail|relaps|improv|respond", verb)
            return f"the share that {verb}" if active else f"the share that were {verb}"
        return f"the share in which {self.event}"

    @property
    def axes(self) -> tuple[tuple[str, str], ...]:
        """`body_mass_g` is "body mass (g)"."""
        plain, analysis = replace(self, is_plain=True), self.analysis
        units = {name: plain.unit(name).strip() for name in analysis.terms}
        found = {name: plain.name(name) + f" ({unit})" * bool(unit) for name, unit in units.items()}
        if analysis.level and not analysis.event:
            found[analysis.outcome] = plain.happening.removeprefix("the ")
        return tuple((name, said) for name, said in found.items() if said != name)

    @property
    def formula(self) -> str:
        return write_formula(self.analysis)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "code": code,
        "fenced": fenced,
        "listed": listed,
        "cell": lambda text: text.replace("|", r"\|"),
        "line": lambda text: re.sub(r" (?=[,.;:](?: |$))", "", " ".join(text.split())),
        # A name such as pH keeps its case.
        "sentence": lambda text: re.sub(r"^[a-z](?![A-Z])", lambda m: m[0].upper(), text),
    }
    return environment


def render(template: str, **variables: Any) -> str:
    text = _templates().get_template(template).render(variables)
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"


def phrase(macro: str, wording: Wording) -> str:
    """One of the phrases in analysis.md."""
    module = _templates().get_template("analysis.md").module
    return str(getattr(module, macro)(wording)).strip()
