"""The two small networks that training/train.py fits, as NumPy runs them.

weights.npz has several of each, trained from different seeds. Their chances are averaged, so that
wording which they were not taught shows as doubt.
"""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

Array = NDArray[np.float32]
Weights = dict[str, Array]
Tokens = tuple[list[str], list[str]]
"""A sentence's words, and their endings."""
Spans = tuple[tuple[range, int], ...]
"""Each run of words that has a role, and the role's number."""

UNKNOWN = 0
BEAM = 64


@cache
def _stored() -> dict[str, NDArray[Any]]:
    with files(__package__).joinpath("weights.npz").open("rb") as file:
        return dict(np.load(file))


@cache
def _members(network: str) -> list[Weights]:
    """Each array is kept as bytes, with the scale of each row."""
    found: dict[str, Weights] = {}
    for key, values in _stored().items():
        if key.startswith(f"{network}/") and not key.endswith("*"):
            _, seed, name = key.split("/")
            found.setdefault(seed, {})[name] = values.astype(np.float32) * _stored()[f"{key}*"]
    return list(found.values())


@cache
def known(kind: str) -> dict[str, int]:
    """The row of each word, or each ending, that has its own."""
    return {str(text): row for row, text in enumerate(_stored()[kind], UNKNOWN + 1)}


def _linear(weights: Weights, layer: str, inputs: Array) -> Array:
    return inputs @ weights[f"{layer}.weight"].T + weights[f"{layer}.bias"]


def _lstm(weights: Weights, layer: str, inputs: Array) -> Array:
    pushes = inputs @ weights[f"lstm.weight_ih_{layer}"].T + weights[f"lstm.bias_ih_{layer}"]
    recurrent = weights[f"lstm.weight_hh_{layer}"]
    hidden = cell = np.zeros(recurrent.shape[1], np.float32)
    states = []
    for push in pushes + weights[f"lstm.bias_hh_{layer}"]:
        enter, keep, new, show = (push + recurrent @ hidden).reshape(4, -1)
        cell = expit(keep) * cell + expit(enter) * np.tanh(new)
        hidden = expit(show) * np.tanh(cell)
        states.append(hidden)
    return np.array(states)


def _states(weights: Weights, tokens: Tokens, features: Array) -> Array:
    """Each word as the whole sentence colours it."""
    embedded = (
        weights[f"{kind}.weight"][[known(kind).get(text, UNKNOWN) for text in texts]]
        for kind, texts in zip(("words", "endings"), tokens, strict=True)
    )
    states = np.hstack([*embedded, features])
    for layer in ("l0", "l1"):
        backward = _lstm(weights, f"{layer}_reverse", states[::-1])[::-1]
        states = np.hstack([_lstm(weights, layer, states), backward])
    return states


def tag(tokens: Tokens, features: Array) -> tuple[list[tuple[float, Spans]], Array]:
    """The likeliest ways to give words their roles, and each word's chance of each form.

    It goes from left to right, and a role's chance depends on those that came before it. So two
    columns may each be the outcome, and yet no likely way has both so.
    """
    members = [(w, _states(w, tokens, features)) for w in _members("tagger")]
    count = len(members[0][0]["roles.bias"])
    paths: list[Spans] = [()]
    chances, last, seen = np.ones(1), np.zeros(1, int), np.zeros((1, count), np.float32)
    for place in range(len(features)):
        history = np.hstack([np.eye(count, dtype=np.float32)[last], seen])
        steps = np.zeros((len(paths), count + 1))  # The last column carries a mark on.
        for weights, states in members:
            hidden = _linear(weights, "now", states[place]) + _linear(weights, "past", history)
            roles, begins = (
                softmax(_linear(weights, head, np.maximum(0, hidden)), axis=1)
                for head in ("roles", "begins")
            )
            carried = roles[range(len(paths)), last] * begins[:, 0] * (last > 0)
            roles[range(len(paths)), last] -= carried
            steps += np.column_stack([roles, carried]) / len(members)
        steps *= chances[:, None]
        best = np.argsort(-steps, axis=None)[:BEAM]
        best = best[steps.flat[best] > steps.max() / 1000]
        origins, roles = np.unravel_index(best, steps.shape)
        paths = [
            _grown(paths[n], role, place, count) for n, role in zip(origins, roles, strict=True)
        ]
        chances, last = steps.flat[best], np.where(roles == count, last[origins], roles)
        seen = seen[origins]
        seen[range(len(paths)), last] = last > 0
    forms = [softmax(_linear(w, "forms", states), axis=1) for w, states in members]
    return list(zip(chances, paths, strict=True)), np.mean(forms, axis=0)


def _grown(path: Spans, role: int, place: int, count: int) -> Spans:
    if role == count:
        return (*path[:-1], (range(path[-1][0].start, place + 1), path[-1][1]))
    return (*path, (range(place, place + 1), role)) if role else path


def choose(features: Array) -> Array:
    """The chance of each row of features: that it is the column that a mark names."""
    chances = []
    for weights in _members("linker"):
        states = features
        for layer in ("first", "second"):
            states = np.maximum(0, _linear(weights, layer, states))
        chances.append(softmax(_linear(weights, "score", states)[:, 0]))
    return np.asarray(np.mean(chances, axis=0))
