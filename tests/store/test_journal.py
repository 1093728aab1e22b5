import random

import pytest

from workings.core.errors import WorkingsError
from workings.core.events import FORMAT, GateDecided, Tick
from workings.core.steps import Decision
from workings.store import Journal, read_events

EVENTS = [
    GateDecided(step=n, decision=Decision(by="human", feedback='é\n\u2028,"hash":"0"}' * n))
    for n in range(5)
]


@pytest.fixture
def path(tmp_path):
    with Journal(tmp_path / "journal.jsonl") as journal:
        for event in EVENTS:
            journal.append(event)
    return tmp_path / "journal.jsonl"


@pytest.mark.parametrize("seed", range(30))
def test_a_journal_cut_anywhere_keeps_its_whole_lines_and_goes_on(path, seed):
    kept = path.read_bytes()[: random.Random(seed).randrange(path.stat().st_size)]
    path.write_bytes(kept)
    with Journal(path) as journal:
        journal.append(Tick())
    assert read_events(path) == [*EVENTS[: kept.count(b"\n")], Tick()]


@pytest.mark.parametrize("seed", range(30))
def test_any_changed_byte_is_found_at_its_line(path, seed):
    rng, content = random.Random(seed), bytearray(path.read_bytes())
    place = rng.randrange(len(content) - 1)
    line = content[:place].count(b"\n") + 1
    content[place] ^= 1 << rng.randrange(8)
    path.write_bytes(content)
    with pytest.raises(WorkingsError, match=f"corrupt at line {line}:"):
        read_events(path)


def test_windows_line_ends_change_nothing(path):
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert read_events(path) == EVENTS


def test_a_newer_format_asks_for_an_upgrade(bench):
    bench.run(approve="human")
    with Journal(bench.root / "newer.jsonl") as journal:
        journal.append(bench.events[0].model_copy(update={"format": FORMAT + 1}))
    with pytest.raises(WorkingsError, match="Upgrade"):
        read_events(bench.root / "newer.jsonl")
