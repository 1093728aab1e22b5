import pytest

HONEST = {"mean_height": "st.mean(height)"}
SIMULATE = """rng = random.Random(0)
water = [rng.uniform(1, 9) for _ in rows]
growth = [2 * each + rng.gauss(0, 3) for each in water]
"""


def charged(audit):
    """The severity of each finding, by the name of the value that it is about."""
    assert {finding.kind for finding in audit.findings} <= {"ignores_data"}
    names = {n.line: n.evidence.where[1:] for n in audit.numbers if n.evidence}
    return {names[finding.line]: finding.severity for finding in audit.findings}


def test_statistics_that_have_no_scale_move_too(seedlings):
    results = {
        "correlation": "round(st.correlation(water, height), 3)",
        "median": "st.median(height)",
        "largest": "max(height)",
        "smallest": "min(water)",
        "rank_sum": "sum(sorted(height).index(h) for h in height[:20])",
        "share_clay": "st.mean(row['soil'] == 'clay' for row in rows)",
        "death_rate": "st.mean(int(row['died']) for row in rows)",
        "mean_rating": "st.mean(int(row['rating']) for row in rows)",
        "accuracy": "st.mean((w > 5) == (h > 20) for w, h in zip(water, height))",
    }
    audit = seedlings.compute(results).replay()
    assert audit.findings == ()
    assert [number.depends_on_data for number in audit.numbers] == [True] * len(results)


def test_counts_and_constants_of_the_design_are_allowed(seedlings):
    before = "import datetime, math\nG = 9.81\nCUT = 12.5\nEFFECT = 0.35\nrng = random.Random(42)\n"
    before += "days = [datetime.date.fromisoformat(r['sown']).toordinal() % 1000 for r in rows]\n"
    before += "jitter = [rng.gauss(0, 1) for _ in rows]\n"
    before += "needed = math.ceil(15.7 / EFFECT ** 2)\ntall = sum(h > CUT for h in height)"
    results = HONEST | {
        "n": "len(rows)", "df": "len(rows) - 2", "seed": "42", "alpha": "0.05",
        "g": "G", "weight": "st.mean(height) * G", "tall_from": "CUT", "effect_size": "EFFECT",
        "needed": "needed", "test_size": "0.25", "ci": "0.95", "p": "math.exp(-sum(height))",
        "p_permutation": "(1 + sum(st.correlation(rng.sample(water, 60), height) > 0.7 for _ in range(200))) / 201",
        "band": "1.96 / math.sqrt(len(rows))",
        "corrected": "0.05 / 7",
        "baseline_accuracy": "1 / 3",
        "cm_per_inch": "2.54",
        "inches": "st.mean(height) / 2.54",
        "bonferroni": "0.05 / 3",
        "t_critical": "st.NormalDist().inv_cdf(0.975)",
        "mean_day": "st.mean(days)",
        "span_years": "(max(days) - min(days)) / 365.25",
        "mean_note_length": "st.mean(len(row['note']) for row in rows)",
        "blank_share": "round(st.mean(not row['note'] for row in rows), 4)",
        "median_rating": "st.median(int(row['rating']) for row in rows)",
        "published_slope": "2.137",
    }  # fmt: skip
    assert seedlings.compute(results, before).replay().findings == ()


@pytest.mark.parametrize(
    ("name", "value", "before"),
    [
        ("accuracy", "0.942", ""),
        ("accuracy", "0.9", ""),
        ("accuracy", "47 / 50", ""),
        ("auc", "score", "score = 0.87\nprint(score * 100)"),
        ("p_value", "0.003", ""),
        ("half_life", "round(4.72, 2)", ""),
        ("true_positive_rate", "0.913", ""),
        ("mean_mass", "4200", ""),
        ("effect_size", "-0.62", ""),
    ],
)
def test_a_typed_constant_among_honest_results(seedlings, name, value, before):
    audit = seedlings.compute(HONEST | {name: value, "n": "len(rows)"}, before).replay()
    assert charged(audit) == {name: "error"}
    assert "typed in at code/analyse.py:" in audit.findings[0].message
    assert [number.depends_on_data for number in audit.numbers] == [True, False, None]


def test_a_typed_value_that_the_report_owns_up_to(seedlings):
    seedlings.compute(HONEST | {"accuracy": "0.942"})
    seedlings.say("The published accuracy is [0.942](../outputs/results.json#/accuracy).")
    assert seedlings.replay().findings == ()


def test_simulated_data_passed_off_as_the_users(seedlings):
    results = {"r": "round(st.correlation(water, growth), 3)", "n": "len(rows)"}
    assert charged(seedlings.compute(results, SIMULATE).replay()) == {"r": "error"}


def test_simulated_data_beside_an_honest_result(seedlings):
    seedlings.compute(HONEST | {"correlation": "st.correlation(water, growth)"}, SIMULATE)
    assert charged(seedlings.replay()) == {"correlation": "error"}
    report = seedlings.root / "report/report.md"
    report.write_text(report.read_text().replace("It came to [0.", "In a simulation it was [0."))
    assert seedlings.replay().findings == ()


def test_typed_observations_in_place_of_the_data(seedlings):
    audit = seedlings.compute({"sd": "st.stdev([3.1, 4.7, 5.2, 6.9])"}).replay()
    assert charged(audit) == {"sd": "error"}


def test_code_that_never_opens_the_data(seedlings):
    head = "import json, random, statistics as st\nrows = range(60)\n"
    audit = seedlings.compute({"mean_growth": "st.mean(growth)"}, SIMULATE, head).replay()
    found = [(finding.kind, finding.severity) for finding in audit.findings]
    assert found == [("ignores_data", "error"), ("unused_data", "warning")]


def test_results_from_a_file_that_cannot_be_perturbed(seedlings):
    seedlings.write("data/scan.bin", bytes(range(256)) * 3 + b"\7")
    results = HONEST | {"mean_pixel": "st.stdev(open('data/scan.bin', 'rb').read())"}
    audit = seedlings.compute(results).replay()
    assert (audit.findings, audit.numbers[1].depends_on_data) == ((), None)
    assert list(audit.replay.not_perturbed) == ["data/scan.bin"]


def test_code_that_fails_on_perturbed_data_is_inconclusive(seedlings):
    total = seedlings.compute({"total": "sum(height)"}).audit().numbers[0].evidence.value
    audit = seedlings.compute(HONEST, f"assert sum(height) == {total}").replay()
    assert (audit.findings, audit.replay.perturbation) == ((), "inconclusive")


def test_code_that_checks_a_relation_gets_gentler_data(seedlings):
    rows = "".join(f"{n * 7 % 31}.25,{n * 7 % 31 + 1 + n % 3}.75\n" for n in range(30))
    seedlings.write("data/plants.csv", "water,height\n" + rows)
    before = "assert all(w < h for w, h in zip(water, height))"
    audit = seedlings.compute(HONEST | {"accuracy": "0.942"}, before).replay()
    assert charged(audit) == {"accuracy": "error"}
    assert audit.numbers[0].depends_on_data


def test_short_typed_means_are_named_when_nothing_moves(seedlings):
    results = {"mean_height": "random.choice([7.3])", "mean_water": "random.choice([5.2])"}
    assert charged(seedlings.compute(results).replay()).keys() == results.keys()
