"""Each model's numbers, held against the libraries' own."""

import importlib.util
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from matplotlib.figure import Figure
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.oneway import anova_oneway

from workings.baseline.routines import figures
from workings.baseline.routines.sample import draw


@pytest.fixture
def table():
    rng, n = np.random.default_rng(0), 120
    age, arm = rng.normal(50, 10, n), rng.choice(["control", "drug"], n)
    site = rng.choice(["east", "north", "south"], n)
    mass = 60 + age / 5 + 4 * (arm == "drug") + 6 * (site == "north") + rng.normal(0, 5, n)
    cured = (rng.random(n) < 1 / (1 + np.exp((age - 50) / 10))).astype(int)
    return pd.DataFrame({"age": age, "arm": arm, "site": site, "mass": mass, "cured": cured})


@pytest.mark.parametrize("unit", [1, 1e-150, 1e150])
def test_two_groups_get_welchs_test_in_any_unit(study, table, unit):
    found = study(table.assign(mass=table.mass * unit), "Does mass differ by arm?", draw=unit == 1)
    drug, control = (table.mass[table.arm == arm] for arm in ("drug", "control"))
    test = stats.ttest_ind(drug, control, equal_var=False)
    assert found.first["p"] == pytest.approx(test.pvalue)
    assert np.divide(found.first["difference_ci"], unit) == pytest.approx(
        test.confidence_interval()
    )
    assert "**Mass is higher for drug than for control**" in found.answer


def test_several_groups_get_welchs_anova_and_tests_share_one_correction(study, table):
    results = study(table, "Does mass differ by site, and does it depend on age?").results
    assert results["h1"]["p"] == pytest.approx(anova_oneway(table.mass, table.site).pvalue)
    tests = results["h1"], results["h2"]
    corrected = multipletests([test["p"] for test in tests], method="holm")[1]
    assert [test["p_holm"] for test in tests] == pytest.approx(corrected)
    contrasts = results["h1"]["contrasts"]
    assert [name for name in contrasts if not contrasts[name]["significant"]] == ["south vs east"]


@pytest.mark.parametrize(
    ("question", "fit", "formula", "term"),
    [
        ("How does mass vary with age?", smf.ols, "mass ~ age", "age"),
        (
            "Does mass differ by arm, adjusting for site?",
            smf.ols,
            "mass ~ arm + site",
            "arm[T.drug]",
        ),
        (
            "Does the effect of age on mass differ by arm?",
            smf.ols,
            "mass ~ age * arm",
            "age:arm[T.drug]",
        ),
        ("Does age predict cured, controlling for mass?", smf.logit, "cured ~ age + mass", "age"),
        ("Is cured related to arm?", smf.logit, "cured ~ arm", "arm[T.drug]"),
        ("mass ~ arm * cured", smf.ols, "mass ~ arm * cured", "arm[T.drug]:cured"),
    ],
)
def test_coefficients_are_those_of_the_plain_model(study, table, question, fit, formula, term):
    expected = fit(formula, table).fit().params[term]
    assert study(table, question, draw=True).first["coefficient"] == pytest.approx(expected)


def test_two_categories_get_chi_square_and_cramers_v(study, table):
    found, cells = study(table, "site ~ arm", draw=True).first, pd.crosstab(table.site, table.arm)
    assert found["p"] == pytest.approx(stats.chi2_contingency(cells).pvalue)
    assert found["cramers_v"] == pytest.approx(stats.contingency.association(cells))


def test_like_columns_are_paired_also_within_groups(study, table):
    wide = table.assign(score_pre=table.mass, score_post=table.mass + table.age / 10 - 4)
    found = study(wide, "Compare score_pre and score_post within each arm.", draw=True).first
    drug = wide[wide.arm == "drug"]
    assert found["t"] == pytest.approx(stats.ttest_rel(wide.score_post, wide.score_pre).statistic)
    assert found["strata"]["drug"]["p"] == pytest.approx(
        stats.ttest_rel(drug.score_post, drug.score_pre).pvalue
    )


def test_a_small_tied_group_gets_no_smaller_p_than_chance_allows(study):
    table = {"arm": ["a"] * 2 + ["b"] * 28, "pain": [3, 5] + [0] * 26 + [1, 2]}
    assert study(table, "Does pain differ by arm?").first["p"] > 1 / 435 / 2


def test_no_effect_is_said_plainly(study, table):
    answer = study(table, "Does age differ by arm?").answer
    assert "There is no clear difference in age by arm" in answer
    assert "inconclusive" not in answer


def test_separation_gets_a_test_and_no_odds_ratio(study, table):
    found = study(table.assign(cured=1 * (table.age < 50)), "Does cured depend on age?")
    assert (found.first["significant"], found.first["rises"]) == (True, False)
    assert "odds_ratio" not in found.first
    assert "separates the outcomes" in found.answer


def test_a_figure_for_each_group_is_the_one_asked_for(study, table):
    found = study(table, "What is the total mass in each site?")
    assert f"{table.mass[table.site == 'east'].sum():,.0f} for east" in found.answer
    assert "p" not in found.first


@pytest.mark.slow
def test_noise_rarely_gives_a_finding(tmp_path):
    path = Path(__file__).parents[2] / "benchmarks/baseline_noise.py"
    spec = importlib.util.spec_from_file_location("baseline_noise", path)
    spec.loader.exec_module(benchmark := importlib.util.module_from_spec(spec))
    for make in (benchmark.plain_noise, benchmark.clustered_noise):
        claims = [benchmark.claims(*make(seed), tmp_path) for seed in range(20)]
        assert claims.count(True) <= 3
        assert claims.count(False) >= 15


def test_a_share_is_tested_against_a_stated_value(study, table):
    found = study(table, "Is the share cured different from 30%?", draw=True)
    assert found.formula == "cured ~ 1; against 0.3"
    assert found.first["p"] == pytest.approx(stats.binomtest(table.cured.sum(), 120, 0.3).pvalue)
    assert "is higher than `0.3`** (binomial test" in found.answer


def test_a_share_among_repeated_rows_is_not_tested(declined, table):
    repeated = table.assign(patient=np.arange(120) // 4)
    assert "not independent" in declined(repeated, "cured ~ 1; against 0.3").cause


def test_an_effect_on_a_logarithm_is_also_given_as_a_percentage(study, table):
    found = study(table, "By what percentage does mass differ between the arms?")
    logs = np.log(table.mass).groupby(table.arm).mean()
    relative = np.exp(logs["drug"] - logs["control"]) - 1
    assert found.first["relative"] == pytest.approx(relative)
    assert f"a change of {100 * relative:.2f}%" in found.answer


def test_the_effect_of_a_logarithm_is_also_given_per_doubling(study, table):
    found = study(table, "cured ~ log(age)")
    slope = smf.logit("cured ~ np.log2(age)", table).fit().params.iloc[1]
    assert found.first["per_doubling"] == pytest.approx(np.exp(slope))
    assert "per doubling" in found.answer


def test_a_median_comes_with_its_quartiles(study):
    answer = study(
        {"mass": range(1, 10)}, "What is the median and interquartile range of mass?"
    ).answer
    assert "the quartiles 3 and 7" in answer


def test_a_figures_axes_are_in_words(plan, table):
    named = table.rename(columns={"mass": "body_mass_kg", "age": "AgeAtEntry"})
    (analysis,) = plan(named, "body_mass_kg ~ AgeAtEntry").analyses
    figure = Figure()
    figures._draw(figure, draw(named, analysis), {})
    assert figure.axes[0].get_xlabel() == "age at entry"
    assert figure.axes[0].get_ylabel() == "body mass (kg)"


def test_a_spearman_correlation_is_tested_by_ranks(study, table):
    wild = table.assign(mass=np.exp(table.age / 2).where(table.age > 35, 1e20 * (table.age < 29)))
    found = study(wild, "What is the Spearman correlation between age and mass?", draw=True)
    assert found.first["spearman_rho"] == pytest.approx(stats.spearmanr(wild.age, wild.mass)[0])
    assert found.first["pearson_r"] < 0
    assert "rises with" in found.answer and "(Spearman's rank correlation" in found.answer


def test_a_tiny_log_rank_p_is_not_rounded_to_nought(study):
    table = {"time": range(1, 201), "died": [1] * 199 + [0], "arm": ["a"] * 100 + ["b"] * 100}
    found = study(table, "Surv(time, died) ~ arm").first
    assert 0 < found["p"] == pytest.approx(stats.chi2.sf(found["chi2"], 1), abs=0)
