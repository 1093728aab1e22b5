"""Running the declared analyses, correcting them as one family, and saving the results."""

import csv
import json
import math
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import groups, models, summaries, survival
from .analysis import (
    ALPHA,
    MAX_STRATA,
    RESULTS,
    SUMMARIES,
    Analysis,
    Findings,
    Model,
    TableSpec,
    UntestableError,
)
from .reading import read
from .sample import UNIT, Sample, draw, label

MODELS: dict[Model, Callable[[Sample], Findings]] = {
    "describe": summaries.describe,
    "means": groups.means,
    "paired": groups.paired,
    "counts": groups.counts,
    "linear": models.regress,
    "logistic": models.regress,
    "mixed": models.regress,
    "survival": survival.survive,
}


def run(tables: Mapping[str, TableSpec], analyses: Sequence[Analysis], root: Path = Path()) -> None:
    """Writes outputs/ and report/images/ under the root."""
    from .figures import save_figure

    frames = {key: read(table, root) for key, table in tables.items()}
    results = analyse(frames, analyses)
    for folder in ("outputs", "report/images"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    for analysis in analyses:
        found, image = results[analysis.key], f"images/{analysis.key}.png"
        if "problem" not in found:
            sample = draw(frames[analysis.table], analysis)
            if caption := save_figure(sample, found, root / "report" / image):
                found |= {"figure": image, "caption": caption}
        print(analysis.key, found.get("problem") or found.get("test") or "described")
    declared = [*map(asdict, analyses), *map(asdict, tables.values())]
    # A reader, or an audit, can then tell the level "2.5" from a result.
    names = [*_names(results), *_names(declared, numbers=True)]
    numbered = (name for name in names if re.search(r"(?<![^\W_])\d", name))
    results["labels"] = {name: f"a name in the data: {name}" for name in numbered}
    text = json.dumps(results, indent=1, ensure_ascii=False, allow_nan=False)
    (root / RESULTS).write_text(text + "\n", encoding="utf-8")
    _save_summaries(results, root / SUMMARIES)


def analyse(frames: Mapping[str, pd.DataFrame], analyses: Sequence[Analysis]) -> Findings:
    """Each analysis's findings by its key. A value that is not defined is left out."""
    # Degenerate rows make the libraries warn and return NaN, which is reported as a problem.
    with warnings.catch_warnings(record=True), np.errstate(all="ignore"):
        results = {each.key: _finite(_analyse(frames[each.table], each)) for each in analyses}
    family = [test for found in results.values() for test in tests(found)]
    _correct(family)
    for found in results.values():
        # Pairs are looked into only once the whole is clear, so they add no false claims.
        _correct(list(found.get("contrasts", {}).values()), found.get("significant", False))
    sizes = {key: {"rows": len(frame)} for key, frame in frames.items()}
    return results | {"tables": sizes, "family": {"n_tests": len(family), "alpha": ALPHA}}


def tests(found: Findings) -> list[Findings]:
    """The parts of an analysis that count in the study's family of tests."""
    return [part for part in (found, *found.get("strata", {}).values()) if "p" in part]


def _correct(family: list[Findings], allowed: bool = True) -> None:
    from statsmodels.stats.multitest import multipletests

    family = [test for test in family if "p" in test]
    chances = [test["p"] for test in family]
    corrected = multipletests(chances, method="holm")[1] if len(family) > 1 else chances
    for test, p in zip(family, corrected, strict=True):
        test |= {"p_holm": float(p), "significant": bool(allowed and p < ALPHA)}


def _analyse(frame: pd.DataFrame, analysis: Analysis) -> Findings:
    try:
        sample = draw(frame, analysis)
        found = _attempt(_pooled(sample))
        found |= {"n_incomplete": sample.incomplete, "step": sample.steps.get(analysis.predictor)}
        if analysis.within:
            found["strata"] = _each(sample.but(within=""), analysis.within)
        elif "problem" in found:
            return found
        elif analysis.moderator and sample.is_factor(analysis.moderator):
            parts = _each(sample.but(moderator=""), analysis.moderator)
            found["slices"] = {level: part | {"p": None} for level, part in parts.items()}
        elif found.get("p", 1) < ALPHA and "rises" in found and not analysis.moderator:
            found["reversal"] = _reversal(sample, found["rises"])
    except UntestableError as error:
        return {"problem": str(error)}
    return found


def _pooled(sample: Sample) -> Sample:
    """A test that is repeated within groups is pooled by a regression that adjusts for them."""
    analysis = sample.analysis
    if analysis.within and analysis.model in ("means", "counts"):
        return sample.but(model="linear" if analysis.model == "means" else "logistic")
    return sample


def _each(sample: Sample, column: str) -> Findings:
    parts = sample.groups(column)
    if len(parts) > MAX_STRATA and sample.analysis.is_test:
        return {}
    return {level: _attempt(part) | {"contrasts": None} for level, part in parts.items()}


def _attempt(sample: Sample) -> Findings:
    analysis, rows = sample.analysis, sample.rows
    size = {"n": len(rows), "n_units": rows[UNIT].nunique() if UNIT in rows else None}
    varied = (analysis.outcome, analysis.predictor) if analysis.predictor else ()
    if any(rows[name].nunique() < 2 for name in varied):
        return size | {"problem": "One of the columns has the same value in every row."}
    try:
        found = MODELS[analysis.model](sample)
    except UntestableError as error:
        return size | {"problem": str(error)}
    except np.linalg.LinAlgError:
        return size | {"problem": "The model has no stable fit on these rows."}
    if not math.isfinite(found.get("p", 0)):
        return size | {"problem": "The test is not defined for these values."}
    return size | found | _unlogged(analysis, found)


def _unlogged(analysis: Analysis, found: Findings) -> Findings:
    """An effect on a logarithm as a relative change, or that of a logarithm as one per doubling."""
    logs = {each.name for each in analysis.derived if each.operation == "log"}
    kind = found.get("effect", "")
    if f"{kind}_ci" not in found or analysis.moderator or not analysis.predictor:
        return {}
    ends = np.array([found[kind], *found[f"{kind}_ci"]])
    if analysis.predictor in logs and "first" not in found and analysis.outcome not in logs:
        doubled = ends ** np.log(2) if kind.endswith("ratio") else ends * np.log(2)
        return summaries.interval("per_doubling", *doubled)
    if analysis.outcome in logs and analysis.predictor not in logs and not kind.endswith("ratio"):
        return summaries.interval("relative", *np.expm1(ends))
    return {}


def _reversal(sample: Sample, rises: bool) -> Findings | None:
    """The first other column in most of whose groups, and adjusted for which, the sign turns."""
    analysis = sample.analysis
    for column in analysis.splits:
        known = replace(sample, rows=sample.rows.dropna(subset=column))
        adjusted = _attempt(_pooled(known.but(within=column)))
        if adjusted.get("rises", rises) != rises:
            signs = [part["rises"] for part in _each(known, column).values() if "rises" in part]
            if len(signs) > 1 and 2 * signs.count(rises) < len(signs):
                return adjusted | {"column": column, "groups": None, "terms": None}
    return None


def _names(value: Any, *, numbers: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list | tuple):
        for item in value:
            yield from _names(item, numbers=numbers)
    elif isinstance(value, str) or (numbers and isinstance(value, float)):
        yield label(value)


def _finite(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, dict):
        items = ((key, _finite(item)) for key, item in value.items())
        return {key: item for key, item in items if item is not None}
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _save_summaries(results: Findings, path: Path) -> None:
    fields = ["n", "mean", "median", "sd", "min", "max"]
    rows = [
        # A spreadsheet would run a label that starts like a formula.
        [key, re.sub(r"^(?=[-=+@])", "'", name), *map(values.get, fields)]
        for key, found in results.items()
        for part in ("groups", "columns")
        for name, values in found.get(part, {}).items()
        if "mean" in values
    ]
    if rows:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["analysis", "group", *fields], *rows])
