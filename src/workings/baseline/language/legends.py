"""What a question says of codes: "999 means missing", or "sex (1 = male, 2 = female)"."""

import re
from dataclasses import replace

from workings.baseline import words
from workings.baseline.catalogue import DataTable, Variable
from workings.baseline.language.sentence import Sentence
from workings.baseline.routines.sample import label

_CODE = rf"({words.NUMBER}|[Zz]ero(?:e?s)?)"
_MEANS = r"\s*(?:=|:|\b(?:means?|is|are|for|if|as|indicates?|denotes?|marks?|stands for)\b)\s*"
_MEANING = r"([^\W\d][\w -]*?)(?=\s*(?:[,;.)?]|$)| and | (?:in|for) )"
_CODES = re.compile(rf"(?:(?<![\w.]){_CODE}{_MEANS}{_MEANING}(?:\s*[,;])?(?: and)?\s*)+")
_MISSING = re.compile(r"(?:a |the )?(?:missing|unknown|not recorded|no answer|na)(?: \w+)?", re.I)
_MISSING_FIRST = re.compile(
    rf"missing((?: \w+){{0,3}}?) (?:is|are) (?:coded|recorded|entered|marked)"
    rf"(?: as| with| by)? {_CODE}",
    re.I,
)
_DECLARING = {"note", "treat", "coded", "code", "codes", "coding", "value", "values", "variable"}


class Legends:
    """The codes that a question explains, and the table with its levels so named."""

    def __init__(self, table: DataTable) -> None:
        self.table = table
        self.missing: list[tuple[str, float]] = []
        """Each column and its code. An empty name stands for every column."""

    def take(self, sentence: str) -> str:
        """What is left of the sentence without its legends."""
        said = _MISSING_FIRST.sub(r"\1 \2 = missing", sentence)
        for run in reversed(list(_CODES.finditer(said))):
            before, after = said[: run.start()], said[run.end() :]
            pairs = re.findall(f"{_CODE}{_MEANS}{_MEANING}", run[0])
            gaps = [_number(code) for code, meaning in pairs if _MISSING.fullmatch(meaning)]
            labels = {label(_number(c)): m for c, m in pairs if not _MISSING.fullmatch(m)}
            if "?" in sentence and before.count("(") <= before.count(")") and not gaps:
                continue
            columns = self._columns_in(before)[-1:] or self._columns_in(after)
            if "?" in sentence and not before.rstrip().endswith("("):
                columns = self._columns_in(re.split("[,(]", before)[-1] + after.partition(",")[0])
            if labels and not self._relabel(columns, labels):
                continue
            for name in [column.name for column in columns] or [""]:
                self.missing += [(name, code) for code in gaps]
            emptied = r"\(\s*(?:where|with|coded)?\s*\)|,? (?:treating|where|given that) *(?=[?,])"
            lead = re.split(r"[,;]| and ", before)[-1]
            if "?" not in sentence and not self._says_more(lead):  # "Sex is coded"
                before = before.removesuffix(lead)
            said = re.sub(emptied, "", before + after)
        return said if said == sentence or "?" in said or self._says_more(said) else ""

    def _says_more(self, text: str) -> bool:
        """Whether the words do more than name the column whose codes are given."""
        rest = Sentence(text, self.table)
        every = (rest.spell(variable.name, rest.everywhere) for variable in rest.columns)
        spellings = (each for each in every if each.score > 0.75)
        others = {*rest.telling(rest.everywhere)}.difference(*(each.places for each in spellings))
        return any(rest.plain[place] not in _DECLARING for place in others)

    def _columns_in(self, text: str) -> list[Variable]:
        """Those of numbers, in the order in which the text names them."""
        sentence = Sentence(text, self.table)
        found = {v: sentence.spell(v.name, sentence.everywhere) for v in sentence.columns}
        named = [v for v, each in found.items() if v.is_numeric and each.score > 0.75]
        return sorted(named, key=lambda v: (max(found[v].places), found[v].rank))

    def _relabel(self, columns: list[Variable], labels: dict[str, str]) -> bool:
        """Codes become their labels. The two ends of a scale leave it as numbers."""
        meanings = {meaning.casefold() for meaning in labels.values()}
        if meanings & {"censored", "alive"}:
            columns = [v for v in columns if v.distinct <= 3] or self.table.follow_up[1]
        elif len(labels) < 2 and not any(v.is_named("traits") for v in columns):
            return False  # "Status 2 is death" is read with the rest of its sentence.
        if len(columns) != 1 or not labels.keys() <= set(columns[0].levels):
            return False
        (column,) = columns
        said = labels.get("1", "yes").casefold()
        plain = "censored" not in meanings and said in ("yes", *column.words)
        whole = column.distinct <= max(2, len(labels)) or column in self.table.follow_up[1]
        if whole and not (column.affirmative and plain):
            self.table = replace(self.table, labels={**self.table.labels, column.name: labels})
        return True


def _number(code: str) -> float:
    return 0.0 if code[0] in "Zz" else words.number(code)
