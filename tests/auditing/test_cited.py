"""Which files a report rests on."""

import pytest

from workings.auditing import Examination, open_study


@pytest.mark.parametrize(
    ("logged", "saved", "cited"),
    [
        ("3e-07", 0.3, ["outputs/fit.log"]),
        ("3.21e-07", 2e-7, ["outputs/fit.log"]),
        ("3.21e-07", 3.2149e-7, []),
        ("0.321", 0.32149, []),
    ],
)
def test_a_log_is_cited_unless_it_repeats_a_saved_value(seedlings, logged, saved, cited):
    seedlings.write("outputs/fit.log", f"drift: {logged}\n")
    seedlings.write("outputs/m.json", f'{{"x": {saved}}}').say(f"The drift was {logged}.")
    examination = Examination(open_study(seedlings.root))
    assert examination.conclude().numbers[0].evidence.file == "outputs/fit.log"
    assert list(examination.cited.files) == cited
