"""Reading a question as analyses. Each sentence adds some, or changes those of the others."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from workings.baseline.catalogue import DataTable, DeclinedError, Variable
from workings.baseline.language.agreement import agreed
from workings.baseline.language.legends import Legends
from workings.baseline.language.marking import Marking, markings
from workings.baseline.language.marks import Mark
from workings.baseline.language.meaning import Meaning
from workings.baseline.language.methods import Stipulation, named_methods
from workings.baseline.language.network import known
from workings.baseline.language.sentence import Sentence
from workings.baseline.language.terms import Draft, is_empty
from workings.baseline.language.vetoes import passed_over, vetoes
from workings.baseline.routines.analysis import Analysis
from workings.core.text import clip

MAX_SENTENCES = 20
MAX_SENTENCE_CHARS = 600

_SENTENCE_END = re.compile(
    r"(?<=[?!。？])\s+|(?<!\bvs\.)(?<!\be\.g\.)(?<!\bi\.e\.)(?<=[.;])\s+|\n\s*\n|\n(?=\s*[-*#A-Z])"
)
_OVERVIEW = r"(?i)descri|summar|overview|explor|analy[sz]|\b(?:data|table|file|variables|columns)"
_TOO_LONG = "It is too long to read without a language model."


@dataclass
class Reading:
    """A question as read against one table."""

    table: DataTable
    analyses: list[Analysis] = field(default_factory=list)
    declined: list[tuple[str, DeclinedError]] = field(default_factory=list)
    """Each part that was not understood, and why."""
    missing: list[tuple[str, float]] = field(default_factory=list)
    """The codes that the question declares. An empty name stands for every column."""
    stipulations: list[tuple[Stipulation, str]] = field(default_factory=list)
    """What the question requires, each with the outcome that it is about, or none for all."""
    named: int = 0
    """How many marks found their column, which tells how well the table fits."""


def sentences(text: str) -> list[str]:
    parts = (" ".join(part.split()).lstrip("#*- ") for part in _SENTENCE_END.split(text))
    # A semicolon inside brackets ends nothing.
    joined: list[str] = []
    for part in (part for part in parts if re.search(r"\w", part)):
        if joined and joined[-1].endswith(";") and joined[-1].count("(") > joined[-1].count(")"):
            joined[-1] += f" {part}"
        else:
            joined.append(part)
    return joined


def read_declarations(question: str, table: DataTable) -> tuple[Reading, list[str]]:
    """Takes in what the question says of columns and codes. Returns its other sentences too."""
    lines = question.split("\n")
    names = "|".join(map(re.escape, table.columns))
    gloss = re.compile(rf"""[ \t*-]*[`"']?(?:{names})[`"']?\s*(?::|=|\s[-–—]\s)[^?]*""", re.I)
    glosses = [line for line in lines if len(lines) > 1 and gloss.fullmatch(line)]
    legends = Legends(replace(table, description="\n".join([*glosses, table.description])))
    for line in glosses[: 10 * MAX_SENTENCES]:
        legends.take(line[:MAX_SENTENCE_CHARS])
    asked = (line for line in lines if line not in glosses and not re.fullmatch(r"#+ \w+\s*", line))
    rest = [
        legends.take(text) if len(text) <= MAX_SENTENCE_CHARS and n < MAX_SENTENCES else text
        for n, text in enumerate(sentences("\n".join(asked)))
    ]
    return Reading(legends.table, missing=legends.missing), list(filter(None, rest))


def read_question(question: str, table: DataTable) -> Reading:
    reading, rest = read_declarations(question, table)
    if len(rest) > MAX_SENTENCES or any(len(text) > MAX_SENTENCE_CHARS for text in rest):
        reading.declined.append((clip(question, 200), DeclinedError(_TOO_LONG)))
        return reading
    marked = _marked(rest, reading.table)
    likeliest = [mark for _, every in marked for mark in every[0][1]]
    reading.named = sum(bool(mark.variable and not mark.fault) for mark in likeliest)
    # A column that is said to be a time to an event changes what "survival" may name.
    if timing := [name for sentence, every in marked for name in _timing(sentence, every[0][1])]:
        reading.table = replace(reading.table, timing=tuple(timing))
        marked = _marked(rest, reading.table)
    meanings = []
    for sentence, every in marked:
        try:
            meanings.append((sentence, _take(reading, sentence, every)))
        except DeclinedError as error:
            reading.declined.append((sentence.text, error))
    overview = re.search(_OVERVIEW, question) and any(each.is_overview for _, each in meanings)
    bare = all(is_empty(each.setting) for _, each in meanings)
    if not (reading.analyses or reading.declined or (overview and bare)):
        reading.declined.append((question, DeclinedError("It names no column to analyse.")))
    try:
        reading.analyses = _settled(reading, meanings)
    except DeclinedError as error:
        reading.analyses, reading.declined = [], [(question, error)]
    for stipulation, outcome in reading.stipulations:
        reading.analyses = [
            replace(a, statistic="median")
            if stipulation.is_ranked and outcome in ("", a.outcome)
            else a
            for a in reading.analyses
        ]
    # A statement that was not understood may bear on every question.
    if any("?" not in text for text, _ in reading.declined) and reading.analyses:
        _, first = reading.declined[0]
        first.nearest = first.nearest or tuple(reading.analyses)
        reading.analyses = []
    return reading


def read_feedback(reading: Reading, feedback: str) -> None:
    """Adds to the analyses, or changes them. Raises DeclinedError, having changed nothing."""
    if len(feedback) > MAX_SENTENCE_CHARS:
        raise DeclinedError(_TOO_LONG)
    trial = replace(reading, analyses=list(reading.analyses), stipulations=[])
    heard = False
    for sentence, every in _marked(sentences(feedback), reading.table):
        meaning = _take(trial, sentence, every)
        trial.analyses = [Draft(trial.table, each).add(meaning.setting) for each in trial.analyses]
        heard |= any(mark.variable and mark.role != "told" for mark in meaning.marks)
        heard |= bool(meaning.swaps)
    if any(stipulation.is_ranked for stipulation, _ in trial.stipulations):
        raise DeclinedError("To compare by ranks, give a formula with `; report median`.")
    if not heard:
        raise DeclinedError("It names no column.")
    reading.analyses, reading.stipulations = list(dict.fromkeys(trial.analyses)), trial.stipulations


def _marked(whole: list[str], table: DataTable) -> list[tuple[Sentence, list[Marking]]]:
    every = (Sentence(text, table, whole) for text in whole)
    return [(sentence, markings(sentence)) for sentence in every]


def _timing(sentence: Sentence, marks: Sequence[Mark]) -> Iterator[str]:
    """The columns that are said to be a time or its event, as in "time to relapse (edrel)"."""
    flags = [variable for variable in sentence.columns if variable.affirmative]
    for mark in marks:
        if mark.variable and mark.role in ("time", "event"):
            yield mark.variable.name
        elif mark.variable and mark.role == "y" and re.search(r"\b(?:to|until) ", mark.said):
            events = [v for v in flags if sentence.spellings(v, mark.places)[0].score > 0.6]
            if len(events) == 1 and mark.variable.kind == "number":
                yield from (mark.variable.name, events[0].name)


def _take(reading: Reading, sentence: Sentence, every: list[Marking]) -> Meaning:
    """Adds the sentence's analyses and stipulations to the reading."""
    meaning = agreed(sentence, every, next(reversed(reading.analyses), None))
    for cause in vetoes(sentence, meaning, reading.analyses):
        raise DeclinedError(cause, *meaning.analyses)
    for old, new in meaning.swaps.items():
        _swap(reading, old, new)
    if len(meaning.analyses) == 1 and not any(mark.role == "y" for mark in meaning.marks):
        # "What is the coefficient on C?" picks one test of a regression on several columns.
        (picked,) = meaning.analyses
        same = [a for a in reading.analyses if {*a.terms} == {*picked.terms} and a.controls]
        if (
            len(same) > 1
            and all(a.filters == picked.filters for a in same)
            and not picked.moderator
        ):
            reading.analyses = [a for a in reading.analyses if a not in same]
    unknown = dict.fromkeys(w for w in passed_over(sentence, meaning) if w not in known("words"))
    reading.analyses += [replace(a, described=(*a.described, *unknown)) for a in meaning.analyses]
    for outcome in dict.fromkeys(each.outcome for each in meaning.analyses) or [""]:
        wishes = (*named_methods(sentence.text), *meaning.stipulations)
        reading.stipulations += [(wish, outcome) for wish in wishes]
    return meaning


def _swap(reading: Reading, old: str, new: Variable | None) -> None:
    swapped = (Draft(reading.table, each).swap(old, new) for each in reading.analyses)
    changed = [each for each in swapped if each]
    if new and changed == reading.analyses and new.name != old:
        raise DeclinedError(f"No analysis has `{old}` in a place that it can give to another.")
    stays = new and (new.derived or new.name == old)
    if not stays and any(old in each.needs for each in changed):
        raise DeclinedError(f"It cannot take `{old}` out of this analysis. Give a formula.")
    reading.analyses = changed


def _settled(reading: Reading, meanings: list[tuple[Sentence, Meaning]]) -> list[Analysis]:
    """With each sentence's setting, unless that may be meant for only some of the questions."""
    analyses, asking = reading.analyses, [n for n, (_, m) in enumerate(meanings) if m.analyses]
    outcomes = {analysis.outcome for analysis in analyses}
    for place, (sentence, meaning) in enumerate(meanings):
        setting = meaning.setting
        late = len(asking) > 1 and place > asking[0]
        whole = re.search(r"(?i)\b(?:both|all|each|every|throughout)\b", sentence.text)
        partial = late and not whole and (setting.controls or setting.filters or setting.within)
        if partial or (len(outcomes) > 1 and outcomes & {*setting.controls}):
            raise DeclinedError(f"It is not clear which question “{sentence.text}” is for.")
        analyses = [Draft(reading.table, analysis).add(setting) for analysis in analyses]
    return analyses
