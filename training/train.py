"""Fits the baseline's two networks to the examples, and saves their weights. See README.md."""

import random
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from corpus import Example, Page, examples, invent, pages
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, one_hot, pad

from workings.baseline.language import network
from workings.baseline.language.marks import COLUMN_ROLES, FORMS, ROLES
from workings.baseline.language.sentence import OF_THE_SENTENCE

WEIGHTS = Path(network.__file__).with_name("weights.npz")
SEEDS = 4
EPOCHS = 24
WIDTH = 128
EXCHANGED = 0.3
LEAST_TABLES = 3
"""A word that goes with fewer tables is of their subject, and is left unknown."""
IGNORED = -100


class Tagged(NamedTuple):
    """A sentence for the tagger. `targets` has each word's role, form, and if it begins a mark."""

    tokens: tuple[list[str], list[str]]
    features: np.ndarray
    targets: np.ndarray
    exchangeable: list[tuple[range, tuple]]
    """Marks whose words could be those of any other of the same kind."""


class Linked(NamedTuple):
    """A mark for the linker: a row for each column, and which row is right."""

    features: np.ndarray
    target: int


def _tagged(example: Example) -> Tagged:
    targets = np.tile([0, IGNORED, IGNORED], (len(example.sentence.words), 1))
    for mark in example.marks:
        formed = mark.role in COLUMN_ROLES and mark.places not in example.unsure
        targets[mark.places] = (
            ROLES.index(mark.role),
            FORMS.index(mark.form) if formed else IGNORED,
            0,
        )
        # Whether it begins a mark is in question only after a word of the same role.
        before = targets[mark.places[0] - 1, 0] if mark.places[0] else 0
        targets[mark.places[0], 2] = 1 if before == ROLES.index(mark.role) else IGNORED
    tokens, columns = example.sentence.tokens, [mark.variable for mark in example.marks]
    exchangeable = [
        (m.places, (m.role, m.form, v.kind, v.is_time, ["", *tokens[0]][m.places[0]]))
        for m in example.marks
        if (v := m.variable) and columns.count(v) == 1 and m.role != "pair"
    ]
    return Tagged(tokens, example.sentence.word_features(), targets, exchangeable)


def _linked(example: Example) -> list[Linked]:
    sentence, found = example.sentence, []
    for mark in (m for m in example.marks if m.role in COLUMN_ROLES and m.form != "rest"):
        others = [(m.places, m.role) for m in example.marks if m is not mark]
        unsure = mark.places in example.unsure and mark.role in ("keep", "omit")
        features = sentence.link_features(
            mark.places, mark.role, "==" if unsure else mark.form, others
        )
        found.append(
            Linked(features.astype(np.float16), [*sentence.columns, None].index(mark.variable))
        )
    return found


def prepare(page: Page) -> tuple[list[Tagged], list[Linked]]:
    """The page as it is and, to show what a missing column looks like, with one taken out."""
    gone = random.Random(page.heading).choice(list(page.columns))
    asks = [line for line in page.lines if re.search(rf"\{{\w+ {re.escape(gone)}\W", line)]
    with tempfile.TemporaryDirectory() as folder:
        whole, lacking = invent(page, Path(folder, "a")), invent(page, Path(folder, "b"), (gone,))
        every = [e for line in page.lines for e in examples(line, whole)]
        every += [e for line in asks[:2] for e in examples(line, lacking)]
        every = [example for example in every if example.sentence.words]
        return list(map(_tagged, every)), [each for e in every for each in _linked(e)]


class Tagger(nn.Module):
    """As `network.tag` runs it."""

    def __init__(self, words: int, endings: int, features: int) -> None:
        super().__init__()
        self.words, self.endings = nn.Embedding(words, 64), nn.Embedding(endings, 16)
        for embedding in (self.words, self.endings):
            nn.init.normal_(embedding.weight, std=0.2)
        self.lstm = nn.LSTM(
            80 + features, WIDTH, 2, batch_first=True, bidirectional=True, dropout=0.25
        )
        self.now, self.past = nn.Linear(2 * WIDTH, 128), nn.Linear(2 * len(ROLES), 128)
        self.roles, self.begins = nn.Linear(128, len(ROLES)), nn.Linear(128, 2)
        self.forms = nn.Linear(2 * WIDTH, len(FORMS))
        self.alone = nn.Linear(2 * WIDTH, len(ROLES))

    def forward(self, tokens: Tensor, features: Tensor, roles: Tensor) -> list[Tensor]:
        """The last output is of roles with no regard to the past, and only helps it to learn."""
        spelled = torch.cat([self.words(tokens[..., 0]), self.endings(tokens[..., 1])], -1)
        inputs = torch.cat([dropout(spelled, 0.2), dropout(features, 0.05)], -1)
        states = dropout(self.lstm(inputs)[0], 0.25)
        last = one_hot(pad(roles, (1, -1)), len(ROLES)).float()
        seen = last.cumsum(1).clamp(max=1) * (torch.arange(len(ROLES)) > 0)
        hidden = (self.now(states) + self.past(torch.cat([last, seen], -1))).relu()
        return [self.roles(hidden), self.forms(states), self.begins(hidden), self.alone(states)]


class Linker(nn.Module):
    """As `network.choose` runs it."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(features, 96), nn.Linear(96, 48)
        self.score = nn.Linear(48, 1)

    def forward(self, features: Tensor) -> Tensor:
        return self.score(self.second(dropout(self.first(features).relu(), 0.2)).relu())[..., 0]


def _batches(items: list, most: int, size: Callable) -> list[list]:
    """Each has items of one size, so nothing is padded."""
    by_size: dict[int, list] = {}
    for item in random.sample(items, len(items)):
        by_size.setdefault(size(item), []).append(item)
    found = [alike[n : n + most] for alike in by_size.values() for n in range(0, len(alike), most)]
    return random.sample(found, len(found))


def _fit(model: nn.Module, epochs: Iterable[list], count: int, loss: Callable) -> dict:
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.1, fused=True)
    for epoch, batches in enumerate(epochs):
        for step, batch in enumerate(batches, 1):
            done = (epoch + step / len(batches)) / count
            optimiser.param_groups[0]["lr"] = 6e-3 * min(done / 0.05, 1.01 - done)
            optimiser.zero_grad()
            (loss(batch) / 48).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 5)
            optimiser.step()
    return {name: values.numpy() for name, values in model.state_dict().items()}


def _varied(sentences: list[np.ndarray], data: list[Tagged]) -> list[np.ndarray]:
    """With some marks' words exchanged for those of a like mark in another sentence."""
    stock: dict[tuple, list[np.ndarray]] = {}
    for rows, each in zip(sentences, data, strict=True):
        for places, kind in each.exchangeable:
            stock.setdefault(kind, []).append(rows[places.start : places.stop])
    varied = []
    for rows, each in zip(sentences, data, strict=True):
        shared = slice(5, 5 + OF_THE_SENTENCE)
        whole = rows[0, shared]
        for places, kind in reversed(each.exchangeable):
            if random.random() < EXCHANGED:
                rows = np.vstack(
                    [rows[: places.start], random.choice(stock[kind]), rows[places.stop :]]
                )
                rows[:, shared] = whole
        varied.append(rows)
    return varied


def fit_tagger(data: list[Tagged], tables: list[Counter[str]]) -> dict[str, np.ndarray]:
    """`tables` says with how many tables each known word, and each ending, occurs."""
    known = [{text: row for row, text in enumerate(each, network.UNKNOWN + 1)} for each in tables]

    def rows(each: Tagged) -> np.ndarray:
        """For each word: its number and its ending's, its three targets, and its features."""
        numbers = [
            [k.get(t, 0) for t in texts] for k, texts in zip(known, each.tokens, strict=True)
        ]
        return np.column_stack([*numbers, each.targets, each.features]).astype(np.float32)

    # The rarer a word, the more often it is hidden, so that unknown words are familiar.
    hiding = torch.tensor([0, *(0.01 + 4 / (8 + count) for count in tables[0].values())])
    model = Tagger(*(len(each) + 1 for each in known), data[0].features.shape[1])

    def loss(batch: list[np.ndarray]) -> Tensor:
        tokens, targets, features = torch.from_numpy(np.stack(batch)).tensor_split([2, 5], -1)
        tokens, targets = tokens.long(), targets.long()
        hidden = torch.stack([hiding[tokens[..., 0]], torch.full(tokens.shape[:2], 0.25)], -1)
        heads = model(tokens * (torch.rand(tokens.shape) > hidden), features, targets[..., 0])
        pairs = zip(heads, (*targets.unbind(-1), targets[..., 0]), strict=True)
        return sum(cross_entropy(h.flatten(0, 1), t.flatten(), reduction="sum") for h, t in pairs)

    sentences = list(map(rows, data))
    epochs = (_batches(_varied(sentences, data), 48, len) for _ in range(EPOCHS))
    weights = _fit(model, epochs, EPOCHS, loss)
    return {name: values for name, values in weights.items() if not name.startswith("alone")}


def fit_linker(data: list[Linked]) -> dict[str, np.ndarray]:
    model = Linker(data[0].features.shape[1])

    def loss(batch: list[Linked]) -> Tensor:
        scores = model(torch.from_numpy(np.stack([each.features for each in batch])).float())
        return cross_entropy(scores, torch.tensor([each.target for each in batch]), reduction="sum")

    epochs = (_batches(data, 128, lambda each: len(each.features)) for _ in range(14))
    return _fit(model, epochs, 14, loss)


def fit(seed: int, tagged: list[Tagged], linked: list[Linked], tables: list[Counter[str]]) -> dict:
    """One of each network, as bytes and the scale of each row."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    random.seed(seed)
    stored = {}
    for kind, weights in (("tagger", fit_tagger(tagged, tables)), ("linker", fit_linker(linked))):
        for name, values in weights.items():
            scale = np.abs(values).max(axis=-1, keepdims=True) / 127 + 1e-12
            stored[f"{kind}/{seed}/{name}"] = (values / scale).round().astype(np.int8)
            stored[f"{kind}/{seed}/{name}*"] = scale
    return stored


def main() -> None:
    with ProcessPoolExecutor() as pool:
        prepared = list(pool.map(prepare, [page for page in pages() if not page.is_held_out]))
        tables = []
        for kind, least in enumerate((LEAST_TABLES, 3 * LEAST_TABLES)):
            seen = Counter(
                t for own, _ in prepared for t in {t for e in own for t in e.tokens[kind]}
            )
            tables.append(Counter({text: n for text, n in sorted(seen.items()) if n >= least}))
        tagged, linked = (
            [each for part in kind for each in part] for kind in zip(*prepared, strict=True)
        )
        print(
            f"{len(tagged):,} sentences, {len(linked):,} links, {len(tables[0]):,} words",
            flush=True,
        )
        fits = [pool.submit(fit, seed, tagged, linked, tables) for seed in range(SEEDS)]
        stored = {name: values for each in fits for name, values in each.result().items()}
    np.savez_compressed(WEIGHTS, words=list(tables[0]), endings=list(tables[1]), **stored)


if __name__ == "__main__":
    main()
