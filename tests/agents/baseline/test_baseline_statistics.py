import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.oneway import anova_oneway

from workings.agents.baseline.routines.study import analyse, holm
from workings.agents.baseline.routines.terms import Analysis

NOISE = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/baseline_noise.py"))
X = np.random.default_rng(1).normal(size=40)


@pytest.fixture
def table():
    rng, n = np.random.default_rng(2), 150
    site, age = rng.choice(["east", "north", "west"], n), rng.normal(50, 9, n)
    return pd.DataFrame(
        {
            "site": site,
            "age": age,
            "sex": rng.choice(["female", "male"], n),
            "mass": 0.4 * age + 4 * (site == "west") + rng.normal(0, 3 + 2 * (site == "east")),
            "cured": (rng.logistic(size=n) < (age - 50) / 9) * 1,
            "toxin": np.exp(age / 9 + rng.normal(size=n)),
        }
    )


def test_two_groups_get_welchs_test(study, table):
    found = study(table, "Does mass differ by sex?").h1
    women, men = (table.mass[table.sex == sex] for sex in ("female", "male"))
    welch = stats.ttest_ind(men, women, equal_var=False)
    assert found["p"] == approx(welch.pvalue)
    assert found["difference_ci"] == approx(welch.confidence_interval())
    assert found["groups"]["male"]["median"] == approx(men.median())


@pytest.mark.parametrize("unit", [1e-90, 1e80])
def test_welchs_test_is_the_same_in_any_unit(study, table, unit):
    found = study(table.assign(mass=table.mass * unit), "Does mass differ by sex?").h1
    women, men = (table.mass[table.sex == sex] for sex in ("female", "male"))
    assert found["p"] == approx(stats.ttest_ind(men, women, equal_var=False).pvalue)


def test_unlike_columns_of_one_range_are_not_paired_within_groups(study, table):
    found = study(table.assign(mass=table.mass + 25), "Do age and mass differ in each site?")
    assert [set(found.results[key]["groups"]) for key in ("h1", "h2")] == [set(table.site)] * 2


def test_several_groups_get_welchs_anova_and_one_correction(study, table):
    results = study(table, "Does mass differ by site and sex?").results
    assert results["h1"]["p"] == approx(anova_oneway(table.mass, table.site).pvalue)
    assert results["h1"]["eta_squared"] == approx(smf.ols("mass ~ site", table).fit().rsquared)
    family = [results["h1"], *results["h1"]["contrasts"].values(), results["h2"]]
    corrected = multipletests([test["p"] for test in family], method="holm")[1]
    assert [test["p_holm"] for test in family] == approx(corrected)


def test_holm_never_reorders():
    assert holm([0.04, 0.01, 0.03]) == approx([0.06, 0.03, 0.06])


@pytest.mark.parametrize(
    ("question", "fit", "formula", "term"),
    [
        ("Does mass vary with age, adjusting for site?", smf.ols, "mass ~ age + site", "age"),
        ("Does age predict cured?", smf.logit, "cured ~ age", "age"),
        ("Does cured differ by sex?", smf.logit, "cured ~ sex", "sex[T.male]"),
        ("Does toxin vary with age?", smf.ols, "np.log(toxin) ~ age", "age"),
        (
            "Does the effect of age on mass vary by sex?",
            smf.ols,
            "mass ~ sex*age",
            "sex[T.male]:age",
        ),
    ],
)
def test_coefficients_are_those_of_the_plain_model(study, table, question, fit, formula, term):
    assert study(table, question).h1["coefficient"] == approx(
        fit(formula, table).fit().params[term]
    )


def test_two_categories_get_chi_square_and_cramers_v(study, table):
    found, counts = study(table, "Is site related to sex?").h1, pd.crosstab(table.site, table.sex)
    assert found["p"] == approx(stats.chi2_contingency(counts).pvalue)
    assert found["cramers_v"] == approx(stats.contingency.association(counts))


def test_like_columns_are_paired(study):
    after = X + 0.2 + np.roll(X, 1) / 9
    found = study({"pre": X, "post": after}, "Compare pre and post").h1
    assert found["p"] == approx(stats.ttest_rel(after, X).pvalue, rel=1e-6, abs=0)


def test_a_small_tied_group_gets_no_smaller_p_than_chance_allows(study):
    table = {"fuel": ["gas"] * 20 + ["coal"] * 3, "cost": [50, 51] * 10 + [10] * 3}
    assert study(table, "Does cost differ by fuel?").h1["p"] == approx(1 / 1771, rel=2)


def test_subgroups_lead_when_pooling_reverses_them(study):
    level = np.repeat([0, 9], 20)
    table = {"ward": level.astype(str).astype(object) + "a", "dose": X + level}
    table["pain"] = X + np.roll(X, 1) / 3 - level
    answer = study(table, "How does pain vary with dose within each ward?").answer
    assert answer.index("rises with") < answer.index("reverses") < answer.index("falls with")


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ({"dose": X, "mass": X > 0}, "Firth"),
        ({"dose": X, "mass": 2 * X}, "The fit is exact"),
        ({"dose": X, "mass": X**2 + np.roll(X, 1) / 9}, "looks curved"),
        ({"dose": X, "mass": np.roll(X, 7)}, "not proof"),
        ({"dose": X[:3], "mass": X[3:6]}, "too few complete rows"),
        ({"dose": X, "mass": 3}, "the same value in every row"),
        ({"dose": X, "mass": [*X[1:], "<0.1"]}, "mixes numbers with other text"),
        ({"dose": X, "colour": X**3}, "Not answered"),
        ({"dose": ["low"] * 39 + ["high"], "mass": X}, "Fewer than two groups"),
        ({"dose": [*X[:20], *[None] * 20], "mass": [*[None] * 20, *X[20:]]}, "No row has"),
    ],
)
def test_awkward_data_is_disclosed_in_the_answer(study, table, said):
    assert said in study(table, "How does mass vary with dose?").answer


def test_noise_rarely_gives_a_finding(tmp_path):
    found = [NOISE["verdicts"](*NOISE["noise"](seed), tmp_path) for seed in range(70)]
    assert sum(map(bool, found)) >= 66
    assert sum(map(any, found)) <= stats.binom.ppf(0.975, 70, 0.05)


def test_real_effects_are_found(tmp_path):
    found = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        dose, arm = rng.normal(size=120), rng.choice(["a", "b"], 120)
        mass = 0.5 * dose + (arm == "a") + rng.normal(size=120)
        table = pd.DataFrame({"dose": dose, "arm": arm, "mass": mass})
        found += sum(NOISE["verdicts"](table, "Does mass vary with dose and arm?", tmp_path))
    assert found >= 18


def test_the_interval_of_eta_squared_holds_it_however_strong_the_effect():
    rng = np.random.default_rng(0)
    for _ in range(60):
        site = rng.choice(list("abcde"), rng.integers(100, 2000))
        mass = rng.normal(size=len(site)) + rng.uniform(0.7, 9) * (site == "a")
        frame = pd.DataFrame({"site": site, "mass": mass})
        found = analyse({"t": frame}, [Analysis("h1", "compare", "t", "mass", "site")])["h1"]
        low, high = found["eta_squared_ci"]
        assert low < found["eta_squared"] < high < low + 0.35


def test_two_shares_have_a_direction_which_pooling_can_reverse(study):
    cured_of = {("mild", "drug"): (95, 100), ("mild", "placebo"): (300, 400)}
    cured_of |= {("severe", "drug"): (140, 400), ("severe", "placebo"): (10, 100)}
    rows = [(*group, n < cured) for group, (cured, size) in cured_of.items() for n in range(size)]
    table = pd.DataFrame(rows, columns=["stage", "arm", "cured"])
    answer = study(table, "Does cured differ by arm within each stage?").answer
    higher, lower = (f"{way} where `arm` is `drug`" for way in ("higher", "lower"))
    assert answer.index(higher) < answer.index("reverses") < answer.index(lower)


def test_two_constant_groups_get_no_interval_and_no_standardised_size(study):
    table = {"fuel": ["gas"] * 7 + ["coal"] * 7 + ["oil"] * 7, "cost": np.repeat([0.1, 0.7, 2], 7)}
    found = study(table, "Does cost differ by fuel?").h1["contrasts"]["gas vs coal"]
    assert found["difference"] == approx(-0.6)
    assert not {"difference_ci", "hedges_g"} & set(found)


def test_a_trend_says_which_column_stood_for_time_and_in_what_unit(study):
    table = {"visit": pd.date_range("2020-01-01", periods=40), "mass": X}
    text = study(table, "Has mass changed over time?").text
    assert "| `over time` | `visit` |" in text
    assert "`visit` is counted in days since the first date." in text
    assert "matched no column" not in text


def test_like_columns_are_paired_within_each_group(study):
    dose = np.repeat([0, 5], 20)
    after = X - dose + np.roll(X, 1) / 9
    found = study({"pre": X, "post": after, "dose": dose}, "Compare pre and post within each dose")
    assert found.h1["strata"]["0"]["p"] == approx(stats.ttest_rel(after[:20], X[:20]).pvalue)
    assert "`post` tends to be lower than `pre` within `dose` `5`" in found.answer
    assert found.text.startswith("# How `pre` and `post` vary")


def test_two_groups_keep_their_direction_under_a_control(study, table):
    answer = study(table.query("site != 'north'"), "Does mass differ by site, given age?").answer
    assert "higher where `site` is `west` than where it is `east`, adjusting for `age`" in answer
