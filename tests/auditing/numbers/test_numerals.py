import math
import random
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal

import pytest

from workings.auditing.values.numerals import read_numerals

SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("8,773 and 1,234,567.5", [8773, 1234567.5]),
        ("12\u202f345 and .05", [12345, 0.05]),
        ("−0.12, -3, (–4.5) and +2", [-0.12, -3, -4.5, 2]),
        ("0.1-0.2, 3–4 and 5--6", [0.1, 0.2, 3, 4, 5, 6]),
        ("−0.5–−0.2", [-0.5, -0.2]),
        ("7 - 2 and a-3", [7, 2, 3]),
        ("1.2e-05, 3E+4, 1.2×10⁻⁵, 2 x 10^3, 10^{-9}", [1.2e-5, 3e4, 1.2e-5, 2000, 1e-9]),
        ("(1.2 ± 0.3)×10⁻⁵", [1.2e-5, 0.3e-5]),
        ("from 5 to 3×10⁵", [5, 3e5]),
        ("0,88 or 12,5", [0.88, 12.5]),
        ("(1,0) and 1,2,3", [1, 0, 1, 2, 3]),
        ("2021-03-15, 14:30, 1.4.2 and 1e999", []),
    ],
)
def test_spellings(text, values):
    assert [numeral.value for numeral in read_numerals(text)] == pytest.approx(values, abs=0)


def test_partners_share_a_percent_sign():
    found = read_numerals("10–20%, 88.4 ± 1.2% and 7 of them")
    assert [n.percent for n in found] == [True, True, True, True, False]
    assert [n.role for n in found] == ["low", "high", "centre", "spread", ""]


@pytest.mark.parametrize(
    ("text", "value", "shown"),
    [
        ("0.1946", 0.19455, True),
        ("0.1945", 0.19455, True),
        ("0.1946", 0.19454, False),
        ("0.12", -0.12, False),
        ("0.00", -0.001, True),
        ("12,000", 12_034, True),
        ("12,000", 12_634, False),
        ("120", 123, False),
        ("about 120", 123, True),
        ("about 300", 342, True),
        ("about 100", 140, False),
        ("100", 140.2, False),
        ("0.5", math.nan, False),
        ("5", math.inf, False),
    ],
)
def test_rounding(text, value, shown):
    assert read_numerals(text)[0].shows(value) is shown


def test_bounds():
    below, above = read_numerals("p < 0.001 and at least 30")
    assert below.admits(1e-9) and not below.admits(0.002)
    assert above.admits(31) and not above.admits(12)


def spell(rng, value):
    decimals = rng.randint(1, 5)
    mantissa, _, exponent = f"{value:.{decimals}e}".partition("e")
    power = int(exponent)
    text = rng.choice(
        [
            f"{value:.{decimals}f}",
            f"{value:,.{decimals}f}",
            f"{value:+.{decimals}f}",
            f"{value:.{decimals}e}",
            f"{mantissa}×10{str(power).translate(SUPERSCRIPT)}",
            f"{mantissa} × 10^{{{power}}}",
            f"{mantissa} x 10^{power}",
        ]
    )
    return text.replace("-", "−") if rng.random() < 0.5 else text


@pytest.mark.parametrize("seed", range(10))
def test_a_value_is_shown_by_its_spelling_and_its_neighbours_are_not(seed):
    rng = random.Random(seed)
    for _ in range(300):
        value = rng.choice((-1, 1)) * 10 ** rng.uniform(-12, 8)
        written = spell(rng, value)
        text = rng.choice(["{}", "is {}.", "({})", "x = {}, so", "[{}]", "≈{} kg"]).format(written)
        (numeral,) = read_numerals(text)
        assert text[numeral.start : numeral.end] == written
        assert numeral.shows(value)
        assert not numeral.shows(value + 1.1 * numeral.step)
        assert not numeral.shows(value - 1.1 * numeral.step)
        assert numeral.shows(-value) is (numeral.value == 0)


@pytest.mark.parametrize("rounding", [ROUND_HALF_UP, ROUND_HALF_EVEN])
def test_ties_may_round_either_way(rounding):
    rng = random.Random(0)
    for _ in range(1000):
        step = Decimal(10) ** -rng.randint(1, 6)
        tie = (rng.randrange(10**7) + Decimal("0.5")) * step
        assert read_numerals(f"{tie.quantize(step, rounding):f}")[0].shows(float(tie))


@pytest.mark.parametrize("seed", range(10))
def test_any_text_gives_finite_numerals_in_order(seed):
    rng = random.Random(seed)
    pieces = [*"0123456789.,-−–+±×^{}()%eE ⁻⁵²", "10", "10^", "e30", " to ", "000", "e-32"]
    for _ in range(200):
        text, end = "".join(rng.choices(pieces, k=40)), 0
        for numeral in read_numerals(text):
            assert end <= numeral.start < numeral.end <= len(text)
            assert math.isfinite(numeral.value) and numeral.step > 0
            assert numeral.shows(numeral.value)
            end = numeral.end
