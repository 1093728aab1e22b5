"""Numbers that a study was given or chose, rather than found."""

import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from workings.auditing.numbers.claims import Claim
from workings.auditing.numbers.numerals import read_numerals
from workings.auditing.numbers.outcomes import Outcome
from workings.auditing.numbers.records import Evidence
from workings.auditing.numbers.sources import Role, Sources
from workings.auditing.numbers.words import CLAUSE, SENTENCE, importance, words

TEXT_BYTES = 1_000_000  # searched of each of the task, the code and the papers

_LEVELS = {50, 68, 68.3, 80, 89, 90, 94, 95, 99, 99.7, 99.9}
_LEVEL = re.compile(r"confiden|credib|interval|\b(?:CIs?|CL|CrI|HDI|HPD)\b|level|limit|power", re.I)
_ALPHAS = {0.1, 0.05, 0.01, 0.005, 0.001, 0.0001}
_ALPHA = re.compile(r"\b(?:p|q|alpha|level|FDR|threshold|false.discovery)\b|α|significan", re.I)
_CRITERION = re.compile(
    r"\b(?:at|with|if|when|no|not|none|consider\w*|deem\w*|defined|criteri\w+|requir\w+)\b|\*", re.I
)
_QUANTILE = re.compile(r"percentile|quantile", re.IGNORECASE)
_CITED = re.compile(
    r"\bet al\b|[A-Z][\w-]+,? \(?(?:19|20)\d\d[a-z]?[);]|\[\d{1,3}(?:[-–,] ?\d{1,3})*\]|\[@\w"
    r"|(?i:\b(?:literature|published|(?:original|reference|source) (?:paper|study|article)"
    r"|(?:previous|prior|earlier) (?:work|stud)|textbook"
    r"|(?:accepted|known|reference|canonical) value))"
)
_CITED_LABEL = re.compile(r"\b(?:paper|reported|reference|ref)\b", re.IGNORECASE)
_SETTING = re.compile(
    r"\b(?:threshold|cut-?off|tolerance|seed|learning rate|lr|batch|epoch|iteration|step|fold|split"
    r"|window|bin|grid|layer|hidden|dropout|decay|penalt|regulari[sz]|prior|resample|bootstrap"
    r"|permutation|replicat|repeat|tree|depth|weight|kernel|patience|set to|fixed|chose|assum"
    r"|default|initiali[sz]|target|budget|nominal|hold-?out|held.out|chance)",
    re.IGNORECASE,
)
_DESIGN_SECTION = re.compile(
    r"method|set-?up|protocol|implementation|configuration|parameters|procedure|approach|design"
    r"|architecture|training|preprocess|assumption|reproduc|formulation|future|next step",
    re.IGNORECASE,
)
_PROPOSAL = re.compile(
    r"\b(?:should|recommend\w*|future|next (?:step|experiment|study)|objective|goal)\b", re.I
)
_TALLY_HEADER = re.compile(r"counts?|n|number.*|no\. .*|#.*|total|size|rows|columns", re.I)
_BACKGROUND_SECTION = re.compile(
    r"introduction|background|motivation|context|related work|prior work", re.IGNORECASE
)
_RESULT_SECTION = re.compile(r"result|finding|performance|abstract|conclusion|summary", re.I)


class _Line(NamedTuple):
    file: str
    number: int
    text: str
    value: float


class Givens:
    """The numbers written in the task, the code and the supplied papers."""

    def __init__(self, sources: Sources, task_text: str) -> None:
        self._sources, self._task_text = sources, task_text
        self._has_code = bool(sources.files("code"))

    @cached_property
    def _lines(self) -> dict[str, list[_Line]]:
        roles: tuple[Role, ...] = ("task", "code", "paper")
        files = [file for role in roles for file in self._sources.files(role, TEXT_BYTES)]
        lines = defaultdict(list)
        for file in ["", *files]:
            text = self._sources.text(file) if file else self._task_text[:TEXT_BYTES]
            code = self._sources.role(file) == "code" if file else False
            for number, line in enumerate(text.split("\n"), 1):
                spaced = re.sub(r"(?<=\d)_(?=\d{3})", "", line.replace(",", ", ")) if code else line
                for numeral in read_numerals(spaced):
                    near = spaced[max(0, numeral.start - 40) : numeral.end + 40]
                    lines[_key(numeral.value)].append(_Line(file, number, near, numeral.value))
        return lines

    def quoted(self, claim: Claim) -> Outcome | None:
        """A number found to the digit in one of those texts, and on a line about the same thing.

        A long number needs no such words in the task or a paper. In code it does, since a result
        that someone typed into a script is no parameter.
        """
        numeral, said = claim.numeral, claim.context.said
        for factor in claim.scale.factors:
            for line in self._lines.get(_key(numeral.value / factor), [])[:50]:
                shared = [w for w in words(line.text) if w.isalpha() and importance(w) > 0.5]
                tie = max((said.get(word, 0) for word in shared), default=0)
                in_code = bool(line.file) and self._sources.role(line.file) == "code"
                telling = numeral.digits >= 3 and not in_code and factor == 1
                if in_code and numeral.digits >= 3 and not numeral.whole and _in_results(claim):
                    continue
                related = tie >= (SENTENCE if numeral.digits > 1 else CLAUSE)
                if telling or related or (in_code and _reads_as_setting(claim)):
                    where = f"L{line.number}"
                    evidence = Evidence(file=line.file, where=where, value=line.value)
                    return Outcome("given", evidence if line.file else None)
        return None

    def is_setting(self, claim: Claim) -> bool:
        """Whether it reads as a choice. With code to look in, only a round number may be absent."""
        return _reads_as_setting(claim) and (not self._has_code or _is_round(claim))


def _key(value: float) -> str:
    return f"{abs(value):.11e}"


def is_conventional(claim: Claim) -> bool:
    """A confidence level, a significance level or a like constant of statistics."""
    numeral = claim.numeral
    value = abs(numeral.value)
    if numeral.percent:
        level = value in _LEVELS and (
            _LEVEL.search(claim.after)
            or (
                value in (68, 90, 95, 99)
                and numeral.whole
                and _LEVEL.search(claim.sentence)
                and not re.search(r"(?:[=:]|\b(?:of|is|was))$", claim.before)
            )
        )
        alpha = value / 100 in _ALPHAS and numeral.whole and _ALPHA.search(claim.phrase)
        return bool(level or alpha or (numeral.digits <= 3 and _QUANTILE.search(claim.after)))
    if value in _ALPHAS and _ALPHA.search(claim.phrase):
        return bool(numeral.bound) or not re.search(
            r"\bp(?:.value)?\s?(?:=|of|was|is)$", claim.before, re.I
        )
    return value == 1.96 or bool(numeral.whole and re.match(r"\s?(?:σ|sigma)", claim.after))


def states_criterion(claim: Claim) -> bool:
    """Whether a bound is a rule that was applied, or speaks of many values, not of one result."""
    return bool(_CRITERION.search(claim.clause) or _SETTING.search(claim.phrase))


def is_cited(claim: Claim) -> bool:
    """Whether the report credits the number to other work."""
    if claim.spot:
        labels = f"{claim.spot.label} {claim.spot.header} {claim.sentence}"
        return bool(_CITED.search(labels) or _CITED_LABEL.search(labels))
    clause = next((c for c in _clauses(claim.sentence) if claim.written in c), claim.sentence)
    ours = re.search(r"\b(?:we|our|I|my|here|this (?:study|work|analysis))\b", clause, re.I)
    return bool(_CITED.search(clause)) and not (ours and not _CITED.search(claim.phrase))


def _clauses(sentence: str) -> list[str]:
    return re.split(
        r";\s(?![^()]*\))|\b(?:while|whereas|but|versus|than|(?:compared|consistent|agreement"
        r"|in line) (?:with|to)|(?:close|similar|comparable) to|match(?:es|ing))\b",
        sentence,
    )


def _is_round(claim: Claim) -> bool:
    """Numbers that people choose: 3, 0.2, 25, 1000, 128."""
    numeral = claim.numeral
    digits = f"{abs(numeral.value):.10e}".partition("e")[0].replace(".", "").rstrip("0")
    binary = numeral.whole and 0 < numeral.value < 1e7 and int(numeral.value).bit_count() == 1
    padded = numeral.digits > len(digits) + 1  # 0.500 was measured
    return not padded and (len(digits) <= 1 or (len(digits) == 2 and digits[1] == "5") or binary)


def _in_results(claim: Claim) -> bool:
    return any(map(_RESULT_SECTION.search, claim.block.sections))


def _reads_as_setting(claim: Claim) -> bool:
    numeral = claim.numeral
    if numeral.role in ("centre", "spread"):
        return False
    headings = claim.block.sections
    in_design = not _in_results(claim) and any(map(_DESIGN_SECTION.search, headings))
    if claim.spot and _TALLY_HEADER.fullmatch(claim.spot.header):
        return False
    if any(map(_BACKGROUND_SECTION.search, headings)) and (numeral.rough or _is_round(claim)):
        return True
    if numeral.digits <= 2 and _PROPOSAL.search(f"{claim.block.lead[-200:]} {claim.clause}"):
        return True
    chosen = bool(_SETTING.search(claim.phrase))
    if _is_round(claim):
        return in_design or chosen or bool(numeral.bound and numeral.digits == 1)
    assigned = claim.before.endswith(("=", ":")) or bool(claim.spot or numeral.role)
    short = numeral.digits <= (2 if numeral.whole else 3)
    return in_design and short and (chosen or assigned or not numeral.whole)
