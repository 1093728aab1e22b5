import random

import pytest

from workings.core.budget import format_duration, parse_duration
from workings.core.reasoning import without_reasoning
from workings.core.report import is_generated, sign
from workings.core.text import clip, decode, printable


@pytest.mark.parametrize("seed", range(30))
def test_durations_parse_in_any_spelling(seed):
    rng = random.Random(seed)
    hours, minutes, space = rng.randrange(1, 99), rng.randrange(60), rng.choice(["", " "])
    spelled = (
        f"{hours}{space}{rng.choice(['h', 'H', 'hours'])}{space}{minutes}{rng.choice(['m', 'min'])}"
    )
    seconds = hours * 3600 + minutes * 60
    assert parse_duration(spelled) == parse_duration(format_duration(seconds)) == seconds


@pytest.mark.parametrize("text", ["", "90", "-5m", "1,5h", "2 months", "5ms", "h"])
def test_what_is_not_a_duration_is_refused(text):
    with pytest.raises(ValueError, match="not a duration"):
        parse_duration(text)


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("<think>a\nb</think>\n# Title", "# Title"),
        ("A <THINKING>x</thinking>B <think>y</think>C", "A B C"),
        ("Result.\n<think>never closed", "Result.\n"),
        ("opened by the template</think>\nAnswer", "Answer"),
        ("Models emit `<think>` tags.", "Models emit `<think>` tags."),
        ("```\n<think>sample</think>\n```\nText", "```\n<think>sample</think>\n```\nText"),
    ],
)
def test_reasoning_is_removed_and_code_is_not(text, clean):
    assert without_reasoning(text) == clean


def test_an_edited_page_is_no_longer_the_generated_one():
    page = sign("# Incomplete\n")
    assert is_generated(page)
    assert not any(map(is_generated, [page + "more", "x" + page, "# Incomplete\n", ""]))


def test_outside_text_cannot_drive_a_terminal():
    assert printable("\x1b[2Ja\x07\udc63\tb\n") == "a?\tb\n"


def test_clipping_keeps_both_ends():
    clipped = clip("start" + "x" * 500 + "end", 40)
    assert (len(clipped), clipped[:5], clipped[-3:]) == (40, "start", "end")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_lone_minus_sign_survives_decoding(encoding):
    text = "group,score\nctl,1.5\ntrt,2.25\nctl,−3\n"
    assert decode(text.encode(encoding)) == text
