"""Asking the services about references, as little as will settle each."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from workings.literature.agreement import has_coordinates, of_authors, of_titles
from workings.literature.entries import Reference
from workings.literature.library import Library
from workings.literature.pacing import side_by_side
from workings.literature.records import Paper
from workings.literature.services import arxiv, crossref, openalex, s2
from workings.literature.words import words

_IDS_A_REQUEST = 100
_TITLES_A_REQUEST = 8


@dataclass
class Evidence:
    """What each service answered about a reference. One that gave no answer has no entry."""

    reference: Reference
    by_doi: dict[str, list[Paper]] = field(default_factory=dict)
    by_arxiv: list[Paper] | None = None
    by_title: dict[str, list[Paper]] = field(default_factory=dict)
    agency: str | None = None

    @property
    def identified(self) -> list[Paper]:
        """The record that the DOI names, then the one that the arXiv id names."""
        named = self.by_doi.get("crossref") or self.by_doi.get("openalex") or []
        return [*named[:1], *(self.by_arxiv or ())]

    @property
    def candidates(self) -> list[Paper]:
        return [paper for papers in list(self.by_title.values()) for paper in papers]

    @property
    def matches(self) -> list[Paper]:
        """The results of searching that fit the reference, nearest in year first."""
        cited = self.reference
        fitting = [paper for paper in self.candidates if _fits(cited, paper)]
        return sorted(
            fitting,
            key=lambda paper: abs((paper.year or 0) - (cited.year or 0)) if cited.year else 0,
        )

    @property
    def wants_search(self) -> bool:
        cited = self.reference
        if self.identified or self.matches or (cited.arxiv and self.by_arxiv is None):
            return False
        return len(words(cited.title)) >= 2 or bool(cited.authors and not cited.inline)


def _fits(cited: Reference, paper: Paper) -> bool:
    title, authors = of_titles(cited, paper), of_authors(cited, paper)
    if title == "same":
        return authors == "same" or (authors == "unstated" and len(words(paper.title)) >= 4)
    return authors == "same" and has_coordinates(cited, paper) and title != "different"


def inquire(cases: list[Evidence], library: Library, seconds: float) -> dict[str, str]:
    """Fills in the evidence, and returns why each service that failed did so.

    Crossref and arXiv ids go first, since OpenAlex allows few searches a day without a key.
    """
    start = time.monotonic()
    failures: dict[str, str] = {}
    for share, lanes in ((0.6, _FIRST), (1.0, _THEN)):
        deadline = start + share * seconds
        jobs = {
            name: partial(lane, _Asker(library, cases, deadline))
            for name, lane in lanes.items()
            if library.web.uses(name)
        }
        _, failures = side_by_side(jobs, deadline)
    return failures


@dataclass(frozen=True)
class _Asker:
    """Each method asks one service about every reference that still needs it."""

    library: Library
    cases: list[Evidence]
    deadline: float

    def crossref(self) -> None:
        web = self.library.web
        for case in self.cases:
            if (doi := case.reference.doi) and "crossref" not in case.by_doi:
                case.by_doi["crossref"] = self._allowed(crossref.by_doi(web, doi, self.deadline))
            if doi and not case.by_doi["crossref"] and case.agency is None:
                case.agency = crossref.agency(web, doi, self.deadline)
        for case in self._unsettled("crossref"):
            cited = case.reference
            text = (
                f"{cited.title} {cited.authors[:80]} {cited.year or ''}"
                if cited.title
                else cited.text
            )
            case.by_title["crossref"] = self._allowed(
                crossref.by_reference(web, text, self.deadline)
            )

    def openalex(self) -> None:
        for case in self.cases:
            if (doi := case.reference.doi) and not case.by_doi.get("crossref"):
                found = openalex.by_doi(self.library.web, doi, self.deadline)
                case.by_doi["openalex"] = self._allowed(found)
        self._titles("openalex", partial(openalex.by_title, self.library.web))

    def s2(self) -> None:
        self._titles("s2", partial(s2.by_title, self.library.web))

    def arxiv_ids(self) -> None:
        cases = [case for case in self.cases if case.reference.arxiv and case.by_arxiv is None]
        for at in range(0, len(cases), _IDS_A_REQUEST):
            batch = cases[at : at + _IDS_A_REQUEST]
            ids = sorted({case.reference.arxiv or "" for case in batch})
            found = self._allowed(arxiv.by_ids(self.library.web, ids, self.deadline))
            for case in batch:
                case.by_arxiv = [paper for paper in found if paper.arxiv == case.reference.arxiv]

    def arxiv_titles(self) -> None:
        self.arxiv_ids()
        while batch := [case for case in self._unsettled("arxiv") if words(case.reference.title)]:
            batch = batch[:_TITLES_A_REQUEST]
            titles = [case.reference.title for case in batch]
            found = self._allowed(arxiv.by_titles(self.library.web, titles, self.deadline))
            for case in batch:
                case.by_title["arxiv"] = found

    def _titles(self, name: str, ask: Callable[[str, float], list[Paper]]) -> None:
        for case in self._unsettled(name):
            if words(case.reference.title):
                case.by_title[name] = self._allowed(ask(case.reference.title, self.deadline))

    def _unsettled(self, name: str) -> Iterable[Evidence]:
        return (case for case in self.cases if name not in case.by_title and case.wants_search)

    def _allowed(self, papers: list[Paper]) -> list[Paper]:
        return [paper for group in self.library.blocklist.allowed(papers) for paper in group]


_FIRST = {"crossref": _Asker.crossref, "arxiv": _Asker.arxiv_ids}
_THEN = {**_FIRST, "arxiv": _Asker.arxiv_titles, "openalex": _Asker.openalex, "s2": _Asker.s2}
