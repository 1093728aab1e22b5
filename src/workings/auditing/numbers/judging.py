"""The order in which explanations are tried, for all the claims of one report."""

from collections import defaultdict
from functools import cached_property

from workings.auditing.numbers import conflicts, given, links, outcomes
from workings.auditing.numbers.arithmetic import Operand, derive
from workings.auditing.numbers.claims import Claim
from workings.auditing.numbers.grids import Grid
from workings.auditing.numbers.index import Index
from workings.auditing.numbers.links import Destination
from workings.auditing.numbers.matching import Company, Matcher
from workings.auditing.numbers.outcomes import Outcome
from workings.auditing.numbers.sources import Sources
from workings.auditing.numbers.stored import Cell
from workings.auditing.numbers.supplied import Supplied
from workings.auditing.numbers.tallies import Tallies


class Judge:
    """Gives each claim an outcome. Claims that turn out to claim nothing get none."""

    def __init__(self, sources: Sources, report_text: str, task_text: str) -> None:
        self._index = Index(sources.results())
        self._givens = given.Givens(sources, task_text)
        self._supplied = Supplied(sources, report_text)
        self._found: dict[Claim, Cell] = {}
        self._outcomes: dict[Claim, Outcome] = {}
        self._grids: dict[int, Grid] = {}

    def judge(self, claims: list[Claim], linked: dict[Claim, Destination]) -> dict[Claim, Outcome]:
        self._levels = {(c.numeral.value, True) for c in claims if given.is_conventional(c)}
        matchers = {claim: Matcher(claim, self._index, Company()) for claim in claims}
        pinned = {claim: cell for claim, to in linked.items() if (cell := to.target.cell)}
        candidates = {
            claim: links.candidates(matchers[claim], linked.get(claim))
            for claim in claims
            if claim not in pinned
        }
        # The second round sees where each claim's neighbours were found in the first.
        for _ in range(2):
            self._found = pinned | {
                claim: match.cell
                for claim, cells in candidates.items()
                if (match := matchers[claim].best(cells, certain=claim in linked))
                and not matchers[claim].rival(match.cell)
            }
            self._keep_company(matchers)

        pending = []
        for claim, matcher in matchers.items():
            if claim in pinned:
                outcome = self._judge_link(matcher, pinned[claim])
            else:
                outcome = self._judge_match(matcher, linked.get(claim))
            if outcome:
                self._outcomes[claim] = outcome
            elif not claim.optional:
                pending.append(claim)
        for claim in pending:
            if outcome := self._explain(matchers[claim]):
                self._outcomes[claim] = outcome
        for claim in pending:
            if claim not in self._outcomes:
                nearby = self._stated_near(claim)
                misplaced = self._is_misplaced(matchers[claim])
                outcome = None if misplaced else derive(matchers[claim], nearby)
                outcome = outcome or self._doubt(matchers[claim], candidates[claim])
                if outcome:
                    self._outcomes[claim] = outcome
        return self._outcomes

    def _keep_company(self, matchers: dict[Claim, Matcher]) -> None:
        tables: defaultdict[int, dict[Claim, Cell]] = defaultdict(dict)
        mentions: defaultdict[Cell, int] = defaultdict(int)
        for claim, cell in self._found.items():
            mentions[cell] += 1
            if claim.spot:
                tables[id(claim.block)][claim] = cell
        self._grids = {key: Grid(found) for key, found in tables.items()}
        cited = set(mentions)
        for claim, matcher in matchers.items():
            beside = [self._found[c] for c in claim.group if c is not claim and c in self._found]
            above = self._column_mates(claim) if claim.spot else beside
            own = self._found.get(claim)
            matcher.company = Company(
                rows={cell.row for cell in beside},
                columns={(cell.sheet, cell.column) for cell in above},
                cited=cited,
                own=own if own and mentions[own] == 1 else None,
                taken={cell.value for cell in beside},
            )

    def _column_mates(self, claim: Claim) -> list[Cell]:
        grid = self._grids.get(id(claim.block))
        return list(grid.column_mates(claim).values()) if grid else []

    def _predict(self, claim: Claim) -> tuple[Cell, int] | None:
        grid = self._grids.get(id(claim.block))
        return grid.predict(claim, self._index) if grid else None

    def _judge_link(self, matcher: Matcher, cell: Cell) -> Outcome:
        outcome = links.check_cell(matcher.claim, cell)
        if outcome.status != "traced":
            return outcome
        matcher.company.taken.clear()  # two links may have been exchanged
        rival = matcher.rival(cell)
        return (rival and links.check_quantity(matcher, cell, rival)) or outcome

    def _judge_match(self, matcher: Matcher, to: Destination | None) -> Outcome | None:
        claim = matcher.claim
        cell = self._found.get(claim)
        if to and cell is None:
            return links.check_scope(claim, to)
        if to is None and (prediction := self._predict(claim)):
            expected, votes = prediction
            if matcher.agrees(expected, bounds=True):
                return outcomes.traced(expected)
            better_named = cell and matcher.naming(cell) > matcher.naming(expected) - 0.01
            if not better_named and not claim.optional and (votes > 1 or cell is None):
                return conflicts.against_grid(matcher, expected, votes)
        if cell and matcher.naming(cell) < 1 and given.is_conventional(claim):
            return None
        return outcomes.traced(cell) if cell else None

    def _explain(self, matcher: Matcher) -> Outcome | None:
        """What accounts for a number that is not a stored result, short of arithmetic."""
        claim = matcher.claim
        if claim.numeral.bound and (cell := matcher.within_bound()):
            return outcomes.traced(cell)
        if given.is_conventional(claim):
            return Outcome("given")
        if self._is_misplaced(matcher):
            return None
        return (
            conflicts.check_row_count(claim, self._supplied)
            or self._givens.quoted(claim)
            or self._in_data(claim)
            or self._tallies.explain(matcher)
        )

    def _is_misplaced(self, matcher: Matcher) -> bool:
        """Whether its digits are a stored result's, under another name or the other sign."""
        numeral, suspect = matcher.claim.numeral, conflicts.suspect(matcher)
        flipped = suspect and numeral.shows(-suspect.value)
        return bool(flipped or (numeral.digits > 2 and matcher.best(matcher.candidates())))

    def _in_data(self, claim: Claim) -> Outcome | None:
        matcher = Matcher(claim, self._data, Company())
        match = matcher.best(cell for cell in matcher.candidates() if matcher.naming(cell) > 0.4)
        return Outcome("given", match.cell.evidence) if match else None

    @cached_property
    def _data(self) -> Index:
        return Index(self._supplied.sheets, by_name=False)

    @cached_property
    def _tallies(self) -> Tallies:
        return Tallies(self._index.sheets + self._supplied.sheets)

    def _stated_near(self, claim: Claim) -> list[Operand]:
        """The sound numbers of the same sentence or row, nearest first."""
        place = claim.group.index(claim)
        others = [*reversed(claim.group[:place]), *claim.group[place + 1 :], *claim.earlier]
        operands = []
        for other in others:
            outcome = self._outcomes.get(other)
            if outcome and not outcome.problem and (evidence := outcome.evidence):
                value = evidence.value if outcome.status == "traced" else other.numeral.value
                operands.append(Operand(value, evidence, self._found.get(other)))
        return operands

    def _doubt(self, matcher: Matcher, candidates: list[Cell]) -> Outcome | None:
        """The outcome of a number that nothing accounts for."""
        claim, numeral = matcher.claim, matcher.claim.numeral
        if given.is_cited(claim):
            return Outcome("given")
        if suspect := conflicts.suspect(matcher):
            mates = [c for c in self._column_mates(claim) if c.sheet is suspect.sheet]
            confirmed = sum(cell.column == suspect.column for cell in mates) > 1
            if conflicts.is_sure(matcher, suspect, confirmed):
                return outcomes.contradicted(suspect, "is stored under that name")
        repeated = (numeral.value, numeral.percent) in self._levels
        if (repeated or self._givens.is_setting(claim)) and not (
            suspect and matcher.naming(suspect) > 1
        ):
            return Outcome("given")
        if (
            numeral.whole
            and abs(numeral.value) <= 10
            and not (numeral.percent or claim.spot or suspect)
        ):
            return None
        match = matcher.best(candidates)
        if match and (rival := matcher.rival(match.cell)):
            return outcomes.misplaced(match.cell, rival)
        return outcomes.unsupported(suspect)
