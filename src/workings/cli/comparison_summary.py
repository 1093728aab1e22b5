"""A comparison, and the archive's report, for people."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from workings.bench.comparison import ArmResult, Comparison
from workings.bench.paired import FEWEST_PAIRS
from workings.cli.summary import console
from workings.core.text import clip, printable

if TYPE_CHECKING:
    from workings.bench.payoffs import Report

_LINES_SHOWN = 12
_WIDE = 1000


def figure(value: float | None, places: int = 2, sign: str = "") -> str:
    """Rounded as by hand: 12.075 is 12.08, where a float's own rounding gives 12.07."""
    if value is None:
        return "-"
    step = Decimal(10) ** -places
    return f"{Decimal(repr(value)).quantize(step, ROUND_HALF_UP, Context(prec=400)):{sign}f}"


def dollars(value: float | None) -> str:
    return "unknown" if value is None else f"${value:,.{4 if 0 < value < 0.1 else 2}f}"


def print_some(out: Console, lines: Sequence[str]) -> None:
    for line in lines[:_LINES_SHOWN]:
        out.print(printable(clip(line, 800)))
    if len(lines) > _LINES_SHOWN:
        out.print(f"and {len(lines) - _LINES_SHOWN:,} more, which --json lists")


def _print_table(out: Console, heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """A narrow terminal wraps the lines, and never cuts a figure short."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, head in enumerate(heads):
        table.add_column(head, justify="right" if index else "left")
    for row in rows:
        table.add_row(*(Text(printable(clip(cell, 80))) for cell in row))
    width, out.width = out.width, _WIDE
    out.print(table)
    out.width = width


def show_comparison(comparison: Comparison, *, as_json: bool) -> None:
    out, arms = console(stderr=as_json), comparison.arms
    largest = max(abs(arm.mean or 0) for arm in arms)
    places = 2 if largest >= 1 or not largest else 2 - Decimal(repr(largest)).adjusted()
    columns = {
        "Arm": [arm.arm for arm in arms],
        "Pairs": [str(arm.pairs) for arm in arms],
        "Mean": [figure(arm.mean, places) for arm in arms],
        "Difference": [figure(arm.difference, places, "+") for arm in arms],
        "95% interval": [_interval(arm, places) for arm in arms],
        "p": [_p(arm.p) for arm in arms],
    }
    if len(arms) > 2:
        columns["Corrected"] = [_p(arm.p_corrected) for arm in arms]
    columns["Least p"] = [_p(arm.smallest_p) for arm in arms]
    if any(arm.tokens is not None for arm in arms):
        columns["Tokens"] = ["unknown" if a.tokens is None else f"{a.tokens:,.0f}" for a in arms]
    if any(arm.cost_usd is not None for arm in arms):
        columns["Cost"] = [dollars(arm.cost_usd) for arm in arms]
    _print_table(out, list(columns), list(zip(*columns.values(), strict=True)))
    lines = [f"Each arm is paired with {comparison.baseline}, task by task."]
    lines += [f"{name.title()}: {'; '.join(each)}" for name, each in comparison.conditions.items()]
    if weak := [arm.arm for arm in arms[1:] if arm.underpowered]:
        lines.append(
            f"{', '.join(weak)}: underpowered. With fewer than {FEWEST_PAIRS} pairs, "
            "no result can reach p < 0.05."
        )
    out.print()
    print_some(out, [*lines, *comparison.notes])
    missing = [
        f"Missing: {each.task}, {each.arm}{f', seed {each.seed}' * bool(each.seed)}: {each.why}"
        for each in comparison.missing
    ]
    print_some(out, missing)


def _interval(arm: ArmResult, places: int) -> str:
    return " to ".join(figure(end, places) for end in arm.interval or ()) or "-"


def _p(value: float | None) -> str:
    return f"{value:.1e}" if value and value < 0.0001 else figure(value, 4)


def show_archive(report: "Report", *, stderr: bool) -> None:
    out = console(stderr=stderr)
    out.print(f"Finished runs: {report.runs:,}, of which {report.scored:,} are scored.")
    rows = [
        (
            f"{each.recipe}: {each.after} to {each.move}",
            *map(str, (each.offered, each.taken, each.tasks)),
            figure(each.payoff, 3, "+"),
            figure(each.extra_cost_usd, 2, "+"),
            _p(each.p_corrected),
        )
        for each in report.payoffs
    ]
    if rows:
        heads = ("Move", "Offered", "Taken", "Tasks", "Payoff", "Dollars", "Corrected p")
        _print_table(out, heads, rows)
    proposals = [
        f"{each.recipe}, after {each.after}: prefer {', '.join(each.order)}. {each.reason}"
        for each in report.proposals
    ]
    print_some(out, proposals or ["There is not enough evidence to propose anything."])
    print_some(out, [f"Left out: {why}" for why in report.unreadable])
