"""A study: the analyses that answer a task, and the parts of it that are declined."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from workings.baseline import words
from workings.baseline.catalogue import MAX_COLUMNS, DataTable, DeclinedError, catalogue, joins
from workings.baseline.design import settle
from workings.baseline.formula import read_formula, split_formula, write_formula
from workings.baseline.language.question import (
    Reading,
    read_declarations,
    read_feedback,
    read_question,
)
from workings.baseline.routines.analysis import MAX_STRATA, Analysis, TableSpec
from workings.baseline.wording import Wording
from workings.core.steps import ONLY_COMMENTS
from workings.core.task import Task
from workings.core.text import clip, first_few
from workings.tables import Profile

MAX_ANALYSES = 20
MAX_OFFERS = 4
MAX_CANDIDATES = 6
"""The tables, by the likeness of their column names, against which a question is read."""
MAX_DESCRIBED_TABLES = 12
MAX_DESCRIBED_COLUMNS = 30
MAX_LISTED = 40

_SHAPE = "outcome ~ predictor + control; where column == value"


class Unanswered(NamedTuple):
    """A part of the task that is not answered, why, and the formulas that come nearest to it."""

    part: str
    cause: str
    formulas: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    """The table's, with which to write a formula if none comes near."""

    def __str__(self) -> str:
        offers = " or ".join(f"--analysis {shlex.quote(formula)}" for formula in self.formulas)
        remedy = f" The nearest that it can run is {offers}" if offers else ""
        if self.columns and not offers:
            names = ", ".join(first_few(self.columns, MAX_LISTED, lambda n: f"`{clip(n, 60)}`"))
            remedy = f" State it as --analysis {shlex.quote(_SHAPE)}. The columns are {names}."
        return f"“{clip(self.part, 160)}” was not answered. {self.cause}{remedy}"


@dataclass(frozen=True)
class DeclaredStudy:
    """Keys start with h for a hypothesis, e for an exploratory test and d for a description."""

    tables: dict[str, DataTable]
    analyses: tuple[Analysis, ...]
    refusals: tuple[Unanswered, ...] = ()
    answers: bool = True
    """False if the analyses only describe the tables, in place of an answer."""

    @property
    def specs(self) -> dict[str, TableSpec]:
        """How to read the columns that are needed."""
        needs = {
            key: [n for a in self.analyses if a.table == key for n in a.needs]
            for key in self.tables
        }
        return {key: self.tables[key].spec(names) for key, names in needs.items() if names}


def plan_study(
    task: Task, profile: Profile, root: Path, feedback: Sequence[str] = (), late: Sequence[str] = ()
) -> DeclaredStudy:
    """`late` feedback came once the hypotheses were frozen, so what it adds is exploratory."""
    tables = catalogue(profile, root, task.descriptions)
    if not tables:
        return DeclaredStudy(
            {}, (), (Unanswered(task.question, _why_no_table(profile)),), answers=False
        )
    stated = [text for text in (task.analysis, *feedback) if text and "~" in text]
    if stated or task.analysis:
        formulas = stated[-1] if stated else task.analysis or ""
        reading = _read_formulas(formulas, task.question, tables)
        feedback = feedback[feedback.index(formulas) + 1 :] if formulas in feedback else feedback
    else:
        reading = _read_question(task.question, tables)
    for text in feedback:
        _hear(reading, text)
    frozen = list(reading.analyses)
    for text in late:
        _hear(reading, text)
    added = [replace(each, key="e") for each in reading.analyses if each not in frozen]
    unread = [] if stated or task.analysis else list(reading.declined)
    analyses = _settled(reading, [*frozen, *added], profile)
    sources = {table.key: f"; from {table.title}" for table in tables if len(tables) > 1}

    def offers(error: DeclinedError) -> tuple[str, ...]:
        sound = [each for each in error.nearest if not each.repeated][:MAX_OFFERS]
        return tuple(write_formula(a, offered=True) + sources.get(a.table, "") for a in sound)

    columns = tuple(reading.table.columns)
    refusals = tuple(
        Unanswered(part, str(error), offers(error), columns * ((part, error) in unread))
        for part, error in reading.declined
    )
    if analyses:
        used = {reading.table.key: reading.table}
        return DeclaredStudy(used, _finished(analyses, used), refusals)
    shown = {table.key: table for table in tables[:MAX_DESCRIBED_TABLES]}
    overviews = _finished([each for table in shown.values() for each in _overview(table)], shown)
    if not overviews and not refusals:
        refusals = (Unanswered(task.question, "No column has values that can be described."),)
    return DeclaredStudy(shown, overviews, refusals, answers=not refusals)


def _why_no_table(profile: Profile) -> str:
    if not profile.files:
        return "No data was supplied. Give a table with --data, or choose an agent with a model."
    causes = [
        f"`{file.path}`: {file.problem or file.note or 'It holds no rows of a table.'}"
        for file in profile.files
    ]
    return " ".join(
        ["There is no table to analyse.", *first_few(causes, 4, lambda c: clip(c, 300))]
    )


def _candidates(text: str, tables: list[DataTable]) -> Iterator[list[DataTable]]:
    """The likeliest tables alone, and then joined in pairs."""
    said = {words.stem(word) for word in words.texts(text[:5000])}

    def overlap(table: DataTable) -> int:
        names = words.texts(" ".join([table.title, *table.columns]))
        return len(said & set(map(words.stem, names)))

    likeliest = sorted(tables, key=lambda table: -overlap(table))[:MAX_CANDIDATES]
    yield likeliest
    yield list(joins(likeliest))


def _best(text: str, tables: list[DataTable], read: Callable[[DataTable], Reading]) -> Reading:
    """The reading that leaves the least unread. It declines if two tables fit alike."""
    every: list[Reading] = []
    for group in _candidates(text, tables):
        every += map(read, group)
        if whole := [each for each in every if not each.declined]:
            said = set(words.texts(text))
            fits = [
                (len(said & set(words.texts(Path(r.table.title).stem))), r.named) for r in whole
            ]
            first, *rivals = (r for r, fit in zip(whole, fits, strict=True) if fit == max(fits))
            if rivals and first.analyses and not first.table.join:
                names = " and ".join(f"`{each.table.title}`" for each in (first, rivals[0]))
                offers = (each for fitting in (first, *rivals) for each in fitting.analyses[:1])
                error = DeclinedError(f"{names} both have these columns.", *offers)
                first.analyses, first.declined = [], [(text, error)]
            return first
    return max(every, key=lambda reading: (len(reading.analyses), reading.named))


def _read_question(question: str, tables: list[DataTable]) -> Reading:
    return _best(question, tables, lambda table: read_question(question, table))


def _read_formulas(formulas: str, question: str, tables: list[DataTable]) -> Reading:
    """One to a line. Of the question, only what it says of codes is read."""

    def read(table: DataTable) -> Reading:
        reading, _ = read_declarations(question, table)
        for line in islice(filter(str.strip, formulas.split("\n")), MAX_ANALYSES + 1):
            reading.named += sum(name in line for name in table.columns)
            try:
                reading.analyses.append(read_formula(line, reading.table))
            except DeclinedError as error:
                reading.declined.append((line, error))
        return reading

    with suppress(DeclinedError):
        if wanted := dict(split_formula(formulas.strip().partition("\n")[0])[1]).get("from"):
            if chosen := [table for table in tables if table.title == wanted.strip("`\"'")]:
                return read(chosen[0])
            known = ", ".join(first_few([table.title for table in tables], 8))
            error = DeclinedError(f"There is no table `{clip(wanted, 80)}`. There is `{known}`.")
            return Reading(tables[0], declined=[(formulas, error)])
    return _best(formulas, tables, read)


def _hear(reading: Reading, text: str) -> None:
    # A comment is read as any feedback is, without the passage that it stands at.
    text = re.sub(r"(?ms)^\S+, at “.*?”: ", "", text.removeprefix(ONLY_COMMENTS)).strip()
    try:
        if "~" in text:
            reading.analyses.append(read_formula(text, reading.table))
            reading.stipulations.clear()
            reading.declined.clear()  # A formula restates whatever could not be read.
        else:
            read_feedback(reading, text)
    except DeclinedError as error:
        reading.declined.append((text, error))


def _settled(reading: Reading, analyses: list[Analysis], profile: Profile) -> list[Analysis]:
    """Those whose design is clear. The others join the reading's declined parts."""
    found, table = [], reading.table
    for place, analysis in enumerate(dict.fromkeys(analyses)):
        try:
            if place == MAX_ANALYSES:
                raise DeclinedError(f"A study takes up to {MAX_ANALYSES} analyses.")
            _require_whole(analysis, table, profile)
            if place < MAX_ANALYSES:
                settled = settle(analysis, table, reading.missing)
                for wish, outcome in reading.stipulations:
                    if outcome in ("", analysis.outcome) and not wish.is_met(settled, table):
                        raise DeclinedError(f"It would not use `{wish.said}` here.", analysis)
                found.append(settled)
        except DeclinedError as error:
            reading.declined.append((write_formula(analysis), error))
    return found


def _require_whole(analysis: Analysis, table: DataTable, profile: Profile) -> None:
    if any(table.file.path in pattern.examples for pattern in profile.patterns):
        raise DeclinedError(f"`{table.file.path}` is one of many like files. Join them into one.")
    if re.search("only its first|may never be closed", table.profile.note or ""):
        raise DeclinedError(f"`{table.title}` could not be read whole. {table.profile.note}")
    if analysis.statistic in ("total", "count", "range") and table.spec(analysis.needs).share < 1:
        raise DeclinedError(
            f"The table is so large that it is sampled, which gives no {analysis.statistic}."
        )


def _overview(table: DataTable) -> Iterator[Analysis]:
    """From the profile alone, since there may be many tables."""
    names = [
        column.name
        for column in table.profile.columns[:MAX_COLUMNS]
        if (column.type == "number" or 1 < (column.distinct or 0) <= MAX_STRATA)
        and column.type != "date"
        and column.distinct not in (0, 1)
        and "missing value" not in (column.note or "")
        and not re.fullmatch(r"(.* )?id|index|column 1", " ".join(words.texts(column.name)))
    ]
    if names:
        yield Analysis(columns=tuple(names[:MAX_DESCRIBED_COLUMNS]), table=table.key)


def _finished(analyses: list[Analysis], tables: dict[str, DataTable]) -> tuple[Analysis, ...]:
    """Each with its key, and the words for its figure."""
    letters = ["d" if not each.is_test else each.key or "h" for each in analyses]
    return tuple(
        replace(
            each,
            key=f"{letters[n]}{letters[: n + 1].count(letters[n])}",
            axes=Wording(each, tables[each.table]).axes,
        )
        for n, each in enumerate(analyses)
    )
