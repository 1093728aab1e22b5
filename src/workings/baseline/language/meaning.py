"""What one marking of a sentence means: the analyses that it asks for, or a change to others."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from workings.baseline import words
from workings.baseline.catalogue import DeclinedError, Variable
from workings.baseline.formula import derive
from workings.baseline.language.clause import Clause
from workings.baseline.language.marks import Mark, Role
from workings.baseline.language.methods import Stipulation
from workings.baseline.language.sentence import Sentence
from workings.baseline.language.terms import Draft, Party, SenselessError, is_empty
from workings.baseline.routines.analysis import Analysis, Statistic

MAX_SCREENED = 12

_ASKING: tuple[Role, ...] = ("y", "x", "modifier", "pair")


@dataclass
class Meaning:
    """What a sentence adds to a study."""

    analyses: list[Analysis] = field(default_factory=list)
    setting: Analysis = field(default_factory=Analysis)
    """Rows, controls and the like, for every analysis of the study."""
    swaps: dict[str, Variable | None] = field(default_factory=dict)
    """Columns of the earlier analyses, and what takes the place of each."""
    stipulations: list[Stipulation] = field(default_factory=list)
    marks: Sequence[Mark] = ()

    @property
    def marked(self) -> set[int]:
        """The places of the words that have a mark."""
        return {place for mark in self.marks for place in mark.places}

    @property
    def is_overview(self) -> bool:
        return any(mark.role == "overview" for mark in self.marks)


def interpret(sentence: Sentence, marks: Sequence[Mark], earlier: Analysis | None) -> Meaning:
    """`earlier` is the last analysis, to which "it" may refer."""
    meaning, clauses = Meaning(marks=marks), [list[Mark]()]
    for mark in marks:
        if mark.role == "next":
            # What picks rows before the first question holds for the next one too.
            first = min((m.places[0] for m in marks if m.role in _ASKING), default=0)
            clauses.append([m for m in marks if m.role in ("keep", "omit") and m.places[0] < first])
        else:
            clauses[-1].append(mark)
    for own in clauses:
        clause = _Request(sentence, own)
        meaning.stipulations += clause.stipulations()
        last = next(reversed(meaning.analyses), earlier)
        meaning.swaps |= clause.amend(last)
        if found := clause.analyses(last):
            meaning.analyses += found
        else:
            meaning.setting = Draft(sentence.table, meaning.setting).add(clause.setting)
    return meaning


class _Request(Clause):
    """A clause as what it asks for."""

    def analyses(self, earlier: Analysis | None) -> list[Analysis]:
        outcomes, predictors = self._outcomes(), self.parties("x")
        moderators, pair = self.parties("modifier"), self.parties("pair")
        if not outcomes and re.search(r"\bit (?:also )?depends? on", self.sentence.text):
            predictors, moderators = self.parties("x", "modifier"), []  # "It" is the outcome.
        if len(moderators) > 1:
            raise DeclinedError("It tests one interaction, of two columns.")
        if pair and outcomes:
            raise outcomes[0].misplaced()
        if pair:
            self.refuse("against", "relative", "logs")
            return self._paired(pair, [*predictors, *moderators])
        if not outcomes and "count" in self.cues and predictors:  # "How many of each?"
            outcomes, predictors = [replace(predictors[0], marks=())], predictors[1:]
        if not outcomes:
            return self._follow_up(earlier, predictors, moderators)
        if predictors:
            self.refuse("against")
        else:
            self.refuse("relative", "logs")
        if moderators and not predictors:
            raise SenselessError("It asks whether a relation varies, and names only two columns.")
        if not predictors:
            return [each for outcome in outcomes for each in self._alone(outcome, earlier)]
        if len(predictors) > 1 and not {"jointly", "mutual"} & self.cues.keys():
            self._refuse_crossed(predictors)
        return [
            self._declare(outcome, predictor, next(iter(moderators), None), statistic)
            for outcome in outcomes
            for predictor in predictors
            for statistic in self.statistics or ["mean"]
        ]

    def _refuse_crossed(self, predictors: list[Party]) -> None:
        """Neither "the mean by sex and site" nor "smokers against drinkers" is about each alone."""
        described = self.statistics and not self.asks_whether
        if described or sum(len(party.choices) == 1 for party in predictors) > 1:
            raise DeclinedError(str(predictors[-1].misplaced()))

    def _outcomes(self) -> list[Party]:
        """A time and its event are one outcome."""
        found, (times, events) = self.parties("y"), self.table.follow_up
        if not found and "count" in self.cues and self.setting.filters:
            found = self.parties("keep")[-1:]
            name = found[0].variable.name if found else ""
            kept = tuple(each for each in self.setting.filters if each.column != name)
            self.setting = replace(self.setting, filters=kept)
        if not found and (self.parties("x") or "median" in self.cues):
            implied = "hazard" in self.cues or self.table.timing
            found = self.parties("time") or [Party(v) for v in times if implied and not times[1:]]
        if any(party.variable in times for party in found):
            for party in (party for party in found if party.variable in events):
                draft = Draft(self.table, self.setting)
                draft.mark_event(party)
                self.setting = self.setting if self.setting.event else draft.analysis
            return [party for party in found if party.variable not in events]
        return found

    def _alone(self, outcome: Party, earlier: Analysis | None) -> list[Analysis]:
        """One column, and no other to set against it."""
        variable = outcome.variable
        if "screen" in self.cues:
            others = [
                Party(v)
                for v in self.table.variables.values()
                if not (v is variable or v.flaw or v.distinct < 2 or v.is_identifier)
                and not v.is_row_number
                and (v.is_few or v.kind != "category")
            ]
            if len(others) > MAX_SCREENED:
                raise DeclinedError(f"It screens up to {MAX_SCREENED} columns. Name those to try.")
            return [replace(self._declare(outcome, other), key="e") for other in others]
        if against := self.cues.get("against"):
            return [replace(self._declare(outcome), reference=self._reference(outcome, against))]
        if variable.is_change and not outcome.choices and self.statistics in ([], ["mean"]):
            columns = (self.table.variables.get(name) for name in variable.derived[-1].columns)
            return self._paired([Party(v) for v in filter(None, columns)][::-1], [])
        figured = self.statistics or "share" in self.cues
        relates = {"mutual", "jointly"} & self.cues.keys() or (earlier and not figured)
        if relates or (self.asks_whether and not self.setting.within):
            raise SenselessError(f"It names `{variable.name}`, and nothing to set against it.")
        return [self._declare(outcome, statistic=each) for each in self.statistics or ["mean"]]

    def _reference(self, outcome: Party, against: Mark) -> float:
        """The value against which a mean or a share is tested."""
        variable, said = outcome.variable, against.said
        nought = bool({*words.texts(said)} & {"no", "none", "nothing", "nought"})
        amounts = self.sentence.amounts(against.places) or [("0", "")] * nought
        amounts = [("0.5", "")] if re.search(r"\bhalf\b|\b50[-–:/]50\b", said) else amounts
        (text, unit), *more = amounts or [("", "")]
        alone = not more and sum(mark.role == "against" for mark in self.marks) == 1
        if text and alone and "-" not in text[1:] and "median" not in self.cues:
            is_share = variable.kind == "binary" or bool(outcome.choices)
            value = float(text) / (100 if unit == "%" and is_share else 1)
            if 0 < value < 1 if is_share else unit in ("", variable.unit or unit):
                return value
        raise DeclinedError(f"It cannot test `{variable.name}` against `{said}`.")

    def _paired(self, pair: list[Party], predictors: list[Party]) -> list[Analysis]:
        """Declines unless the columns could be one quantity."""
        variables, draft = [party.variable for party in pair], Draft(self.table, self.setting)
        if len(pair) < 2 or any(party.choices or not party.variable.is_numeric for party in pair):
            raise pair[0].misplaced()
        found = draft.set(columns=tuple(map(draft.use, variables)), paired=True)
        lows, highs = zip(*(v.span for v in variables), strict=True)
        spans = [high - low for low, high in zip(lows, highs, strict=True)]
        close = max(lows) <= min(highs) and max(spans) <= 5 * min(spans)
        names = [v.name.casefold() for v in variables]
        shared = max(words.shared_start(*(name[::way] for name in names)) for way in (1, -1)) > 1
        if len({v.unit for v in variables}) > 1 or not (shared or close):
            raise DeclinedError("The columns to be compared do not look like one quantity.", found)
        if not predictors:
            return [replace(found, statistic="median" if "median" in self.cues else "mean")]
        if len(pair) > 2:
            raise DeclinedError("It compares a change between two columns only.")
        change = Party(derive(self.table, "difference", *variables[::-1]))
        return [self._declare(change, predictor) for predictor in predictors]

    def _follow_up(
        self, earlier: Analysis | None, predictors: list[Party], moderators: list[Party]
    ) -> list[Analysis]:
        """As in "and does it depend on age?" or "does this hold in women?"."""
        self.refuse("against")
        if not (earlier and earlier.outcome.startswith("log(")):
            self.refuse("relative", "logs")
        if not (predictors or moderators):
            self.refuse("jointly")
            changes = not is_empty(self.setting)
            asks = changes and re.search(r"(?i)\?|^(?:also |now )?repeat\b", self.sentence.text)
            return [Draft(self.table, earlier).add(self.setting)] if asks and earlier else []
        if not (earlier and earlier.outcome and (predictors or earlier.predictor)):
            raise SenselessError("It does not say which column is the outcome.")
        found = []
        for predictor in predictors or (None,):
            draft = Draft(self.table, replace(earlier, moderator="", reference=None))
            if predictor:
                filters = tuple(c for c in earlier.filters if c.column != earlier.predictor)
                name = draft.term(predictor)
                if any(each.column == name and len(each.values) == 1 for each in filters):
                    raise DeclinedError(f"The rows are already picked by `{name}`.")
                # After a regression on several columns, this picks one of them.
                held = (earlier.predictor, *earlier.controls) * (name in earlier.terms)
                draft.set(controls=held, within="", filters=filters, statistic="mean")
                draft.set(predictor=draft.term(predictor))
            draft.set(moderator=draft.term(moderators[0]) if moderators else "")
            found.append(draft.add(self.setting))
        return found

    def _declare(
        self,
        outcome: Party,
        predictor: Party | None = None,
        moderator: Party | None = None,
        statistic: Statistic = "mean",
    ) -> Analysis:
        if predictor and "mutual" in self.cues and self._is_backwards(outcome, predictor):
            outcome, predictor = predictor, outcome
        draft = Draft(self.table, replace(self.setting, event="", level=""))
        if not self._set_survival(draft, outcome):
            self._require_figure(draft.outcome(outcome), statistic, grouped=bool(predictor))
        elif not predictor and "mean" in self.cues:
            median = draft.set(statistic="median")
            raise DeclinedError("Some times are censored, so they have no mean.", median)
        counted = statistic == "count" and outcome.variable.kind == "number" and not outcome.choices
        draft.set(statistic="mean" if counted else statistic)
        if predictor is None:
            ratio = outcome.variable.derived[-1:]
            if ratio and ratio[0].operation in ("ratio", "percent") and not self.statistics:
                draft.set(weighted_by=ratio[0].columns[1])  # That gives the ratio of the totals.
        elif self._compares(outcome, statistic):
            draft.set(predictor=draft.term(predictor))
            draft.set(moderator=draft.term(moderator) if moderator else "")
            for other in self.parties("x"):
                if "jointly" in self.cues and other.variable is not predictor.variable:
                    draft.adjust(other)
        elif self.asks_whether or moderator or self.setting.within:
            raise DeclinedError(f"It has no test of a {statistic.replace('sd', 'spread')}.")
        else:
            draft.set(within=draft.term(predictor))
        fixed = (c for c in self.setting.filters if c.comparison == "==" and len(c.values) == 1)
        constant = [c.column for c in fixed if predictor and c.column == predictor.variable.name]
        if repeated := draft.add(self.setting).repeated or constant:
            raise SenselessError(f"It could not tell what part `{repeated[0]}` plays.")
        if moderator and "mutual" in self.cues and "correlat" in self.cues["mutual"].said:
            raise DeclinedError("It compares slopes, and not correlations.", draft.analysis)
        return draft.analysis

    def _compares(self, outcome: Party, statistic: Statistic) -> bool:
        """Whether the groups' figures are to be tested, and not only given."""
        if statistic not in ("mean", "median"):
            return statistic == "count"
        if statistic == "mean" and len(self.statistics) < 2:
            return True
        adjusted = self.setting.controls or self.setting.within or self.parties("modifier")
        worded = re.search(r"(?i)differ|compar|than|test|versus|\bvs\b", self.sentence.text)
        timed = self._is_timed(outcome.variable)
        if not (timed or all(party.variable.is_few for party in self.parties("x"))):
            raise DeclinedError(f"It has no {statistic} for each value of a measurement.")
        return bool(self.asks_whether or adjusted or worded or timed)

    def _is_timed(self, variable: Variable) -> bool:
        """Whether it is a time to an event, or marks the event."""
        return any(variable in columns for columns in self.table.follow_up)

    def _is_backwards(self, outcome: Party, predictor: Party) -> bool:
        """Whether what the columns are overrules the marks, in a relation with no direction."""
        first, second = outcome.variable, predictor.variable
        timed = [self._is_timed(first), self._is_timed(second)]
        grouping = first.kind in ("category", "date") and not outcome.choices
        return timed == [False, True] or (grouping and second.kind in ("number", "binary"))

    def _set_survival(self, draft: Draft, party: Party) -> bool:
        """The risk of an event with a time beside it is a hazard, unless a share is asked for."""
        variable, (times, events) = party.variable, self.table.follow_up
        share = self.cues.get("share")
        counted = "count" in self.cues or (share and not re.search("risk|rate", share.said))
        if variable in times and not party.choices:
            if counted:
                raise DeclinedError(f"It asks for a share, and `{variable.name}` is a time.")
            draft.set(outcome=variable.name)
            return True
        counted = counted or (share and not self.parties("x"))
        if events and re.fullmatch(r"(?i)\w{1,3}time", variable.name) and not party.choices:
            cause = (
                f"`{variable.name}` may be censored. Name it with its event, as in (time, event)."
            )
            raise DeclinedError(cause)
        if variable not in events or (counted and "hazard" not in self.cues):
            return False
        draft.mark_event(party if variable.distinct > 2 else Party(variable))
        readings = [draft.set(outcome=time.name) for time in times]
        if len(readings) > 1:
            raise DeclinedError("Several columns could be the time to the event.", *readings)
        return True

    def _require_figure(self, variable: Variable, statistic: Statistic, *, grouped: bool) -> None:
        name, numeric = variable.name, variable.kind == "number"
        numeric &= not (variable.is_group and statistic == "count")
        share = self.cues.get("share")
        rate = share and re.search("rate|often|frequen", share.said)
        if numeric and share and not (rate or variable.derived or variable.span[1] <= 1):
            raise DeclinedError(f"It asks for a rate or share, and `{name}` holds numbers.")
        if numeric and statistic == "count" and not (grouped or "mean" in self.cues):
            raise DeclinedError(f"`{name}` holds numbers. Ask for its mean or its total.")
        if not numeric and statistic not in ("mean", "count"):
            raise DeclinedError(f"`{name}` holds groups, which have no {statistic}.")
