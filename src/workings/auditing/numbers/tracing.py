"""Tracing a report: links first, then matches, then other explanations for what is left."""

import posixpath
from pathlib import Path

from workings.auditing.numbers import links, outcomes
from workings.auditing.numbers.claims import find_claims
from workings.auditing.numbers.index import Index
from workings.auditing.numbers.markdown import read_blocks
from workings.auditing.numbers.matching import Matcher
from workings.auditing.numbers.records import Number, Trace
from workings.auditing.numbers.sources import Sources
from workings.core.text import decode
from workings.core.verdicts import Finding


def trace(workspace: Path, report: Path, task_text: str = "") -> Trace:
    report = workspace / report if not report.is_file() else report
    name = report.resolve().relative_to(workspace.resolve()).as_posix()
    text = (decode(report.read_bytes()) or "").removeprefix("\ufeff").replace("\r\n", "\n")
    lines = text.split("\n")
    sources = Sources(workspace, report)
    index = Index(sources.results())
    numbers, findings = [], []
    for claim in find_claims(read_blocks(text)):
        outcome = None
        matcher = Matcher(claim, index)
        if claim.link:
            found = links.destination(claim.link, posixpath.dirname(name), sources)
            if found.target.problem:
                findings.append(
                    Finding(
                        kind="broken_link",
                        severity="error",
                        file=name,
                        line=claim.line,
                        message=found.target.problem,
                    )
                )
            if found.target.cell:
                outcome = links.check_cell(claim, found.target.cell)
        linked = outcome is not None
        if outcome is None and (match := matcher.best(matcher.candidates())):
            outcome = outcomes.traced(match.cell)
        if outcome is None and claim.optional:
            continue
        outcome = outcome or outcomes.unsupported()
        written = lines[claim.line - 1][claim.col : claim.end]
        numbers.append(
            Number(
                line=claim.line,
                col=claim.col,
                text=written,
                status=outcome.status,
                evidence=outcome.evidence,
                linked=linked,
            )
        )
        if outcome.problem:
            findings.append(
                Finding(
                    kind=f"{outcome.status}_number",
                    severity="error" if outcome.status == "contradicted" else "warning",
                    file=name,
                    line=claim.line,
                    message=f"{written} {outcome.problem}",
                )
            )
    return Trace(numbers=tuple(numbers), findings=(*findings, *sources.findings))
