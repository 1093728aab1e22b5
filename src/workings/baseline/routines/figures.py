"""One labelled figure for each analysis. Each drawing function returns its caption."""

import math
import textwrap
import warnings
from collections.abc import Iterable
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from .analysis import Findings
from .sample import Sample
from .survival import curve

MAX_POINTS = 3000
MAX_DRAWN = 30
MAX_PANELS = 12
BLUE, RED = "#2a6f97", "#c1440e"
_COLOURS = [BLUE, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", RED, "#555555", "#8c6d31"]
_WIDE_FONTS = ("Noto Sans CJK JP", "WenQuanYi Zen Hei", "Arial Unicode MS", "PingFang SC")


def save_figure(sample: Sample, found: Findings, path: Path) -> str:
    """Returns the caption, or nothing if the analysis has no figure."""
    fonts = sorted({font.name for font in fontManager.ttflist} & set(_WIDE_FONTS))
    style = {
        "text.parse_math": False,
        "font.family": ["DejaVu Sans", *fonts],
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
    with mpl.rc_context(style), warnings.catch_warnings(record=True) as heard:  # type: ignore[arg-type]
        warnings.simplefilter("always")
        figure = Figure(figsize=(7, 4.4), layout="constrained")
        if caption := _draw(figure, sample, found):
            figure.savefig(path, dpi=130, metadata={"Software": None})
    if any("missing from" in str(warning.message) for warning in heard):
        caption += " No installed font has some characters; the heading and tables spell them."
    return caption


def _draw(figure: Figure, sample: Sample, found: Findings) -> str:
    analysis = sample.analysis
    if analysis.event:
        return _curves(figure.subplots(), sample)
    if not analysis.predictor:
        return _distributions(figure, sample)
    axes = figure.subplots()
    if not sample.is_factor(analysis.predictor):
        return _scatter(axes, sample)
    if analysis.moderator and sample.is_factor(analysis.moderator):
        return _profiles(axes, sample)
    groups = sample.groups(analysis.predictor)
    largest = set(sorted(groups, key=lambda level: -len(groups[level].rows))[:MAX_DRAWN])
    shown = {level: part for level, part in groups.items() if level in largest}
    figure.set_figheight(max(3.2, 1.4 + 0.36 * len(shown)))
    said = dict(analysis.axes) if analysis.paired else {}
    names = [
        f"{_short(said.get(level, level))} (n={len(part.rows):,})" for level, part in shown.items()
    ]
    axes.set_yticks(range(len(shown)), names)
    axes.set(xlabel=_named(sample, analysis.outcome), ylabel=_named(sample, analysis.predictor))
    axes.invert_yaxis()
    if not sample.is_factor(analysis.outcome):
        caption = _boxes(axes, [part.outcome for part in shown.values()])
    elif analysis.level:
        caption = _shares(axes, [found["groups"][level] for level in shown])
    else:
        caption = _stacks(axes, sample, list(shown))
    return caption + (" Only the largest groups are drawn." if len(shown) < len(groups) else "")


def _short(text: str, most: int = 28) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 9] + "…" + text[-8:]


def _named(sample: Sample, column: str, width: int = 45) -> str:
    said = {"(value)": "value", "(column)": "", **dict(sample.analysis.axes)}.get(column, column)
    step = f" ({sample.steps[column]})" if column in sample.steps else ""
    return textwrap.fill(_short(said + step, 130), width)


def _thinned(count: int, most: int) -> list[int]:
    """The places of a seeded random sample, in order."""
    return sorted(np.random.default_rng(0).permutation(count)[:most])


def _dots(axes: Axes, x: Iterable[float], y: Iterable[float], colour: str) -> None:
    across, up = list(x), list(y)
    opacity = 0.8 if len(up) < 60 else 0.5 if len(up) < 600 else 0.25
    axes.scatter(across, up, s=14, alpha=opacity, color=colour, linewidths=0)


def _coloured(axes: Axes, sample: Sample, column: str) -> list[tuple[str, Sample]]:
    """Each colour and its rows, with a legend. Without a few groups, all rows have one colour."""
    if not column or not sample.is_factor(column) or sample.rows[column].nunique() > len(_COLOURS):
        return [(BLUE, sample)]
    groups = sample.groups(column)
    # A label that starts with an underscore would be dropped.
    labels = [f" {_short(level)}" for level in groups]
    marks = [Patch(color=colour) for colour in _COLOURS[: len(labels)]]
    axes.legend(
        marks, labels, title=_named(sample, column, 20), loc="upper left", bbox_to_anchor=(1, 1)
    )
    return list(zip(_COLOURS, groups.values(), strict=False))


def _boxes(axes: Axes, groups: list[pd.Series]) -> str:
    axes.use_sticky_edges = False
    jitter, most = np.random.default_rng(0), MAX_POINTS // len(groups)
    for place, values in enumerate(groups):
        shown = values.iloc[_thinned(len(values), most)]
        _dots(axes, shown, place + jitter.uniform(-0.22, 0.22, len(shown)), BLUE)
        low, middle, high = values.quantile([0.25, 0.5, 0.75])
        axes.barh(place, high - low, 0.6, low, fill=False, edgecolor="#222222")
        axes.vlines(middle, place - 0.3, place + 0.3, color=RED, linewidth=2)
    sampled = " The dots are a random sample." if max(map(len, groups)) > most else ""
    return f"Boxes span the middle half of the values, and the red line is the median.{sampled}"


def _shares(axes: Axes, groups: list[Findings]) -> str:
    for place, group in enumerate(groups):
        axes.barh(place, group["share"], 0.6, color=BLUE, alpha=0.7)
        if "share_ci" in group:
            axes.hlines(place, *group["share_ci"], color="#222222")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return "Bars are the observed shares, and any lines their confidence intervals."


def _stacks(axes: Axes, sample: Sample, levels: list[str]) -> str:
    analysis, left = sample.analysis, np.zeros(len(levels))
    sizes = sample.rows[analysis.predictor].value_counts()[levels]
    parts = _coloured(axes, sample, analysis.outcome)
    for colour, part in parts:
        shares = part.rows[analysis.predictor].value_counts().reindex(levels, fill_value=0) / sizes
        axes.barh(range(len(levels)), shares, 0.7, left, color=colour)
        left = left + shares.to_numpy()
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return "Each bar divides a group's rows among the levels." if len(parts) > 1 else ""


def _scatter(axes: Axes, sample: Sample) -> str:
    analysis, binary = sample.analysis, sample.is_factor(sample.analysis.outcome)
    parts = _coloured(axes, sample, analysis.within or analysis.moderator)
    for colour, part in parts:
        x, y = part.rows[analysis.predictor], part.outcome
        if binary:
            bins = np.ceil(x.rank(pct=True) * np.clip(len(x) // 15, 2, 10))
            axes.plot(x.groupby(bins).median(), y.groupby(bins).mean(), "o-", color=colour)
            continue
        shown = _thinned(len(x), MAX_POINTS // len(parts))
        _dots(axes, x.iloc[shown], y.iloc[shown], colour)
        if x.nunique() > 1:
            ends = np.array([x.min(), x.max()])
            line = y.mean() + x.cov(y) / x.var() * (ends - x.mean())
            axes.plot(ends, line, color=colour if len(parts) > 1 else RED)
    axes.set(xlabel=_named(sample, analysis.predictor), ylabel=_named(sample, analysis.outcome))
    if binary:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        return "Dots are the observed shares, in bins of about equal size."
    sampled = " The dots are a random sample." if len(sample.rows) > MAX_POINTS else ""
    return f"Each line is a least-squares fit, with no adjustment.{sampled}"


def _profiles(axes: Axes, sample: Sample) -> str:
    analysis = sample.analysis
    levels = sample.levels(analysis.predictor)[:MAX_DRAWN]
    for colour, part in _coloured(axes, sample, analysis.moderator):
        means = part.outcome.groupby(part.rows[analysis.predictor]).mean().reindex(levels)
        axes.plot(range(len(levels)), means, "o-", color=colour)
    axes.set_xticks(range(len(levels)), [_short(level, 14) for level in levels])
    axes.set(xlabel=_named(sample, analysis.predictor), ylabel=_named(sample, analysis.outcome))
    return "Each dot is a group's mean. Lines that are not parallel suggest an interaction."


def _curves(axes: Axes, sample: Sample) -> str:
    analysis = sample.analysis
    for colour, part in _coloured(axes, sample, analysis.predictor or analysis.within):
        fitted = curve(part)
        heights = [1, *fitted.surv_prob]
        times = [0, *fitted.surv_times, part.outcome.max()]
        axes.step(times, [*heights, heights[-1]], where="post", color=colour)
    axes.set(
        xlabel=_named(sample, analysis.outcome), ylabel="share without the event", ylim=(0, 1.03)
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return "Kaplan–Meier curves, which allow for censoring."


def _distributions(figure: Figure, sample: Sample) -> str:
    every = sample.analysis.columns or (sample.analysis.outcome,)
    names = [name for name in every if sample.rows[name].nunique() > 1][:MAX_PANELS]
    if not names:
        return ""
    across = 2 if len(names) == 4 else min(3, len(names))
    down = math.ceil(len(names) / across)
    figure.set_size_inches(max(6, 3.2 * across), max(3.4, 2.5 * down))
    for place, name in enumerate(names, 1):
        axes, values = figure.add_subplot(down, across, place), sample.rows[name].dropna()
        if sample.is_factor(name):
            common = values.value_counts().head(8)
            axes.barh(range(len(common)), common, color=BLUE)
            axes.set_yticks(range(len(common)), [_short(level, 18) for level in common.index])
            axes.set(xlabel="count", ylabel=_named(sample, name, 24))
            axes.invert_yaxis()
        else:
            bins = int(np.clip(np.sqrt(len(values)), 6, 40))
            axes.hist(values, bins, color=BLUE, edgecolor="white", linewidth=0.4)
            axes.axvline(values.median(), color=RED)
            axes.set(xlabel=_named(sample, name, 32), ylabel="count")
        axes.xaxis.set_major_locator(MaxNLocator(4))
    cut = " Only the first columns are drawn." if len(every) > MAX_PANELS else ""
    return f"How the values are distributed. A red line marks a median.{cut}"
