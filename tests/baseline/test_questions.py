"""What each phrasing is read as, and what is declined."""

import random

import numpy as np
import pandas as pd
import pytest

from workings.baseline.formula import write_formula
from workings.baseline.planning import plan
from workings.baseline.script import ANALYSIS, scripts
from workings.baseline.study import plan_study
from workings.core.task import Task
from workings.tables import profile


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    rng, n = np.random.default_rng(0), 90
    numbers = "age bmi HeartRate weight_kg sbp_before sbp_after lifeExp exam_score hgt".split()  # noqa: SIM905
    table = pd.DataFrame({name: rng.normal(60, 9, n) for name in numbers}).assign(
        patient_id=range(500, 500 + n),
        arm=rng.choice(["placebo", "drug"], n),
        Sex=rng.choice(["M", "F"], n),
        site=rng.choice(["North", "South", "East"], n),
        smoker=rng.choice(["yes", "no"], n),
        recovered=rng.integers(0, 2, n),
        dose_mg=rng.choice([5, 10, 20], n),
        visit=pd.date_range("2020-01-01", periods=n, freq="9D"),
    )
    root = tmp_path_factory.mktemp("clinic")
    (root / "data").mkdir()
    table.to_csv(root / "data/clinic.csv")
    described = profile(root / "data")

    def asked(question="?", *feedback, analysis=None):
        return plan_study(Task(question=question, analysis=analysis), described, root, feedback)

    return asked


def formulas(planned):
    assert planned.refusals == ()
    return " & ".join(map(write_formula, planned.analyses))


READINGS = {
    "How does heart rate vary with age?": "HeartRate ~ age",
    "Does age affect heart rate?": "HeartRate ~ age",
    "Is heart rate affected by age?": "HeartRate ~ age",
    "What is the effect of dose on weight?": "weight_kg ~ dose_mg",
    "Does weight differ across doses?": "weight_kg ~ C(dose_mg)",
    "Is weight higher at a dose of 20 mg than at 5 mg?": "weight_kg ~ C(dose_mg); where dose_mg in (20, 5)",
    "Does body mass index differ between men and women?": "bmi ~ Sex",
    "Are men heavier than women?": "weight_kg ~ Sex",
    "Do smokers have a lower life expectancy?": "lifeExp ~ smoker",
    "Does the score rise with height?": "exam_score ~ hgt",
    "Does recovery depend on age?": "recovered ~ age",
    "Are older patients less likely to recover?": "recovered ~ age",
    "Does the recovery rate differ by sex?": "recovered ~ Sex",
    "Is smoking associated with site?": "smoker ~ site",
    "Did SBP change from before to after?": "pair(sbp_before, sbp_after) ~ 1",
    "Did SBP change from before to after in each arm?": "pair(sbp_before, sbp_after) ~ 1; within arm",
    "Did SBP change from before to after in women?": 'pair(sbp_before, sbp_after) ~ 1; where Sex == "F"',
    "Is SBP higher in sbp_after than in sbp_before?": "pair(sbp_after, sbp_before) ~ 1",
    "In patients aged 50 to 70, does weight differ by arm?": "weight_kg ~ arm; where age >= 50 and age <= 70",
    "Compare sbp_before and sbp_after": "pair(sbp_before, sbp_after) ~ 1",
    "Did SBP change more in one arm?": "I(sbp_after - sbp_before) ~ arm",
    "Are age and weight correlated within each site?": "weight_kg ~ age; within site",
    "Are age and weight correlated, adjusting for sex?": "weight_kg ~ age + Sex",
    "What is the correlation between age and weight in women?": 'weight_kg ~ age; where Sex == "F"',
    "Do weight and bmi differ by arm?": "weight_kg ~ arm & bmi ~ arm",
    "Does sbp_before predict sbp_after?": "sbp_after ~ sbp_before",
    "Has weight changed over time?": "weight_kg ~ visit",
    "Does weight differ by month?": "weight_kg ~ month(visit)",
    "What was the median weight in 2021?": "weight_kg ~ 1; where year(visit) == 2021; report median",
    "What is the distribution of age?": "age ~ 1",
    "What is the mean age of smokers?": 'age ~ 1; where smoker == "yes"',
    "What proportion of women recovered?": 'recovered ~ 1; where Sex == "F"',
    "Is the mean bmi above 55?": "bmi ~ 1; against 55",
    "Adjusting for age and sex, does weight differ by arm?": "weight_kg ~ arm + age + Sex",
    "How does weight vary with age by site?": "weight_kg ~ age; within site",
    "Among women, does weight vary with age?": 'weight_kg ~ age; where Sex == "F"',
    "Among non-smokers, does weight vary with age?": 'weight_kg ~ age; where smoker == "no"',
    "Among patients heavier than 60 kg, does bmi differ by sex?": "bmi ~ Sex; where weight_kg > 60",
    "Do patients over 60 weigh less?": "weight_kg ~ I(age > 60)",
    "In patients aged between 50 and 70, does bmi differ by arm?": "bmi ~ arm; where age >= 50 and age <= 70",
    "Does weight differ by arm, excluding North?": 'weight_kg ~ arm; where site != "North"',
    "Is weight higher in the North than the East?": 'weight_kg ~ site; where site in ("North", "East")',
    "Does the ratio of weight to height differ by sex?": "I(weight_kg / hgt) ~ Sex",
    "Is log weight related to age?": "log(weight_kg) ~ age",
    "Does weight differ by arm, and does it depend on age and sex?": "weight_kg ~ arm & weight_kg ~ age & weight_kg ~ Sex",
    "Does weight differ by arm? Does this hold after adjusting for age?": "weight_kg ~ arm & weight_kg ~ arm + age",
    "Does the effect of age on weight differ by sex?": "weight_kg ~ age * Sex",
    "Does the relation between age and weight differ by site?": "weight_kg ~ age * site",
    "Did scores change more over time in one arm?": "exam_score ~ visit * arm",
    "Is weight related to age in patients under 70?": "weight_kg ~ age; where age < 70",
    "What is the mean age of smokers and non-smokers?": "age ~ smoker",
    "Regress weight on age and sex.": "weight_kg ~ age + Sex & weight_kg ~ Sex + age",
    "Does weight vary with age in men and women?": "weight_kg ~ age; within Sex",
    "Does mood vary with age?\n- hgt: Mood on waking": "hgt ~ age",
    "Does waking mood (hgt) vary with age?": "hgt ~ age",
    "Does oral dose affect weight, adjusting for maternal age?": "weight_kg ~ dose_mg + age",
    "Do smokers attain higher exam scores?": "exam_score ~ smoker",
    "Does dose impair heart rate?": "HeartRate ~ dose_mg",
    "Do smokers weigh more than abstinent patients?": "weight_kg ~ smoker",
    "We enrolled 90 cyclists in Oslo. Does weight differ by arm?": "weight_kg ~ arm",
    "Did weight drop on drug, adjusting for age?": "weight_kg ~ arm + age",
    "Is log stature (hgt) related to age?": "log(hgt) ~ age",
    "How much additional weight is associated with each extra unit of bmi?": "weight_kg ~ bmi",
    "Is heart rate slower in smokers?": "HeartRate ~ smoker",
    "Is weight higher in the North than elsewhere?": 'weight_kg ~ I(site == "North")',
    "Is bmi a risk factor for recovery?": "recovered ~ bmi",
    "Is there a sex weight gap?": "weight_kg ~ Sex",
    "At the lowest dose, does weight differ by arm?": "weight_kg ~ arm; where dose_mg == 5",
    "How many kg does weight rise per year of age?": "weight_kg ~ age",
    "Is the return to age in weight different for men and women?": "weight_kg ~ age * Sex",
    "Use a t-test to compare weight between arms.": "weight_kg ~ arm",
    "What is the Spearman correlation between age and weight?": "weight_kg ~ age; report median",
    "What is the odds ratio of recovery for smoking, adjusted for age?": "recovered ~ smoker + age",
    "Give the mean and SD of weight by arm.": "weight_kg ~ 1; within arm & weight_kg ~ 1; within arm; report sd",
    "Is weight lower on a high dose (dose_mg 20) than on a token amount (dose_mg = 5)?": "weight_kg ~ C(dose_mg); where dose_mg in (20, 5)",
    "Do patients who train more at home (hgt) weigh less?": "weight_kg ~ hgt",
    "Did the pressure fall (sbp_before vs sbp_after)?": "pair(sbp_before, sbp_after) ~ 1",
    "Does the change (sbp_after - sbp_before) differ by arm?": "I(sbp_after - sbp_before) ~ arm",
    "What is the mean weight at dose 20 strength?": "weight_kg ~ 1; where dose_mg == 20",
    "Is bmi correlated with age? Age is very skewed, so use Spearman.": "bmi ~ age; report median",
    "Compare weight between arms with a Mann-Whitney test, since it has outliers.": "weight_kg ~ arm; report median",
    "Each patient was measured twice. Is sbp_before higher than sbp_after?": "pair(sbp_before, sbp_after) ~ 1",
    "Does hgt differ by arm? hgt is the standing stature.": "hgt ~ arm",
    "Does age predict weight, with standard errors clustered by site?": "weight_kg ~ age + cluster(site)",
    "Does age predict weight? Cluster the standard errors on site.": "weight_kg ~ age + cluster(site)",
    "Run an ANCOVA of weight on arm with age as the baseline covariate.": "weight_kg ~ arm + age",
    "Does age predict weight, with a random intercept for site?": "weight_kg ~ age + (1|site)",
    "Regress weight on age, bmi and sex. What is the coefficient on bmi?": "weight_kg ~ bmi + Sex + age",
    "In a linear model with age and bmi, what is the effect of bmi on weight?": "weight_kg ~ bmi + age",
    "Predict weight from age and bmi.": "weight_kg ~ age + bmi & weight_kg ~ bmi + age",
    "Is there an arm by sex interaction for weight?": "weight_kg ~ arm * Sex",
    "Is there more weight at a higher age?": "weight_kg ~ age",
    "What is the mean bmi, excluding tobacco users (smoker)?": 'bmi ~ 1; where smoker == "no"',
    "What is the mean bmi of those who never smoke (smoker)?": 'bmi ~ 1; where smoker == "no"',
    "What is the mean bmi of those who do not smoke (smoker = no)?": 'bmi ~ 1; where smoker == "no"',
    "Does bmi differ by arm within recruiting place (site)?": "bmi ~ arm; within site",
    "Did the pressure fall (sbp_before vs sbp_after) in women?": 'pair(sbp_before, sbp_after) ~ 1; where Sex == "F"',
    "Does bmi differ by gender after relocating (North)?": 'bmi ~ Sex; where site == "North"',
    "Does bmi differ by age band (site)?": "bmi ~ site",
    "Does bmi vary with age separately in men and in women?": "bmi ~ age; within Sex",
    "What is the mean bmi, weighted by age?": "bmi ~ 1; weighted by age",
    "Does weight differ by arm, with site as a block?": "weight_kg ~ arm + site",
    "Does weight differ by arm? Use dose as a blocking factor.": "weight_kg ~ arm + C(dose_mg)",
    "Is weight related to bmi, using age and sex as covariates?": "weight_kg ~ bmi + age + Sex",
    "Does age predict weight, treating site as a random effect?": "weight_kg ~ age + (1|site)",
    "Does age predict weight, allowing for patients being nested in site?": "weight_kg ~ age + cluster(site)",
    "How much lighter are patients who smoke?": "weight_kg ~ smoker",
    "How much higher is the bmi of those who smoke?": "bmi ~ smoker",
    "Is heart rate slower when patients are heavier?": "HeartRate ~ weight_kg",
    "By how much does it go up from sbp_before to sbp_after?": "pair(sbp_before, sbp_after) ~ 1",
    "Is the first figure (sbp_before) larger than that of the other arm (sbp_after)?": "pair(sbp_before, sbp_after) ~ 1",
    "Did pulsatile tension change from sbp_before to sbp_after?": "pair(sbp_before, sbp_after) ~ 1",
    "North, how steeply does weight rise with age?": 'weight_kg ~ age; where site == "North"',
    "Does weight depend on build (hgt, bmi)?": "weight_kg ~ hgt & weight_kg ~ bmi",
    "Does weight depend on how often they train (hgt)?": "weight_kg ~ hgt",
    "Is weight related to stature, as measured by hgt?": "weight_kg ~ hgt",
    "Does the handling of dose predict weight?": "weight_kg ~ dose_mg",
    "Excluding cyclists with age over 70, does bmi differ by arm?": "bmi ~ arm; where age <= 70",
    "What is the mean bmi of unrecovered patients?": "bmi ~ 1; where recovered == 0",
    "Is the mean bmi consistent with the published value of 59.5?": "bmi ~ 1; against 59.5",
    "What is the mean bmi when dose equals 10?": "bmi ~ 1; where dose_mg == 10",
    "Compare each site with the North in weight.": "weight_kg ~ site",
    "Does age predict weight, given bmi?": "weight_kg ~ age + bmi",
    "Report the mean bmi of those not in the habit (smoker = no).": 'bmi ~ 1; where smoker == "no"',
    "Does weight vary with the share of renters (hgt)?": "weight_kg ~ hgt",
    "Does hgt differ by arm? hgt records the standing stature.": "hgt ~ arm",
    "For the North, give the odds ratio of recovery for men versus women.": 'recovered ~ Sex; where site == "North"',
    "Give the North recovery rate for men and women.": 'recovered ~ Sex; where site == "North"',
    "Do women have a higher bmi at a higher age?": 'bmi ~ age; where Sex == "F"',
    "Does weight differ for placebo in men and women?": 'weight_kg ~ Sex; where arm == "placebo"',
    "North only: recovery for men vs women": 'recovered ~ Sex; where site == "North"',
    "In women, did the pressure fall (sbp_before vs sbp_after)?": 'pair(sbp_before, sbp_after) ~ 1; where Sex == "F"',
    "Does weight differ by arm, with age as a moderator?": "weight_kg ~ arm * age",
    "Does weight rise with age, bmi and sex being equal?": "weight_kg ~ age + bmi + Sex",
    "Do men have a higher bmi for their age?": "bmi ~ Sex + age",
    "Does weight differ by arm, adjusting for age and whether they smoke?": "weight_kg ~ arm + age + smoker",
    "Does dose reduce recovery less for older patients?": "recovered ~ dose_mg * age",
    "Does weight differ by arm? Use the log scale.": "log(weight_kg) ~ arm",
    "Does weight vary with dose? Treat dose as categories.": "weight_kg ~ C(dose_mg)",
    "What is the elasticity of weight with respect to height?": "log(weight_kg) ~ log(hgt)",
    "Which site has the highest mean weight?": "weight_kg ~ site",
    "What is the mean bmi from 2021 onwards?": "bmi ~ 1; where year(visit) >= 2021",
}


@pytest.mark.parametrize("question", READINGS)
def test_a_question_gets_the_analysis_it_asks_for(ask, question):
    assert formulas(ask(question)) == READINGS[question]


@pytest.mark.parametrize("formula", sorted({*" & ".join(READINGS.values()).split(" & ")}))
def test_the_formula_that_is_shown_states_the_same_analysis(ask, formula):
    assert formulas(ask(analysis=formula)) == formula


@pytest.mark.parametrize(
    ("question", "named"),
    [
        ("Among diabetics, does weight differ by arm?", "`diabetics`"),
        ("Among employed women, does weight differ by arm?", "`employed`"),
        ("Among children, does weight differ by arm?", "`children`"),
        ("In improved patients, does weight differ by arm?", "`improved`"),
        ("Among larger patients, does bmi differ by arm?", "`larger`"),
        ("Does weight differ by arm? Leave out the outliers.", "outliers"),
        ("Does peak heart rate differ by arm?", "`peak`"),
        ("Is weight more variable in men?", "variable"),
        ("Does weight vary more in men?", "vary more"),
        ("Does the weight percentage differ by sex?", "percentage"),
        ("Does weight per patient differ by sex?", "patient"),
        ("Are men twice as heavy as women?", "`twice`"),
        ("Among patients heavier than 130 lb, does bmi differ by sex?", "lb"),
        ("What is the predicted weight at an age of 50?", "50"),
        ("Does weight depend more on age or height?", "`more`"),
        ("What is the mean weight by sex and site?", "`site`"),
        ("Does SBP differ by arm?", "either of two columns"),
        ("Does the effect of age differ by sex?", "outcome"),
        ("Does weight differ by sex and school?", "`school`"),
        ("Do patients who drink weigh more?", "`drink`"),
        ("What is the mean age of those under 50 or over 70?", "`or`"),
        ("What is the mean age of women or North patients?", "`or`"),
        ("Are men larger in the North than the East?", "`larger`"),
        ("Do men weigh more in the North?", "`North`"),
        ("Does the correlation between age and bmi differ by sex?", "not correlations"),
        ("Why is weight higher in men?", "`Why`"),
        ("Which patient has the highest weight?", "Which"),
        ("Is the mean bmi different from normal?", "against `normal`"),
        ("Cure all ills.", "Cure"),
        ("Does the spouse's age predict weight?", "spouse"),
        ("Does weight asymmetry differ by sex?", "`asymmetry`"),
        ("Does treatment success differ by sex?", "success"),
        ("Does essay score differ by sex?", "essay"),
        ("Do former smokers weigh more?", "`former`"),
        ("Do male diabetics weigh more than female diabetics?", "`diabetics`"),
        ("What is the mean weight of tourists?", "`tourists`"),
        ("Is weight higher for drug than for surgery?", "`surgery`"),
        ("Do smokers weigh more, all else being equal?", "all else"),
        ("Do women recover more weight?", "`recover`"),
        ("Is weight lumpy in women?", "`lumpy`"),
        ("We measured only the regulars. Does weight differ by arm?", "regulars"),
        ("Use a t-test to compare weight between sites.", "would not use `t-test`"),
        ("What is the Spearman correlation of age and bmi, adjusting for sex?", "no regression"),
        ("Use a t-test to compare weight between arms. Adjust for age.", "would not use"),
        ("Does weight differ by arm? Each patient was weighed twice.", "would not use"),
        ("Does weight differ by arm? Each patient gave two samples.", "would not use"),
        ("Does weight differ by arm? Age is important too.", "would not use"),
        ("Does weight differ by arm? Outliers are to be discarded.", "Outliers"),
        ("Does weight differ by arm? Each patient over 70 is suspect.", "patient"),
        ("Does weight differ by arm, weighted by age?", "only the mean"),
        ("Give a 90% confidence interval for the mean weight.", "90"),
        ("What is the mean weight of asthmatic patients?", "`asthmatic`"),
        ("What is the mean weight of injured patients?", "`injured`"),
        ("What is the mean weight of female retired patients?", "`retired`"),
        ("What is the mean weight (adults)?", "`adults`"),
        ("What is the mean girth of tobacco users (smoker)?", "`girth`"),
        ("Does weight during pregnancy differ by arm?", "pregnancy"),
        ("Does detrended weight differ by arm?", "`detrended`"),
        ("Is squared stature (hgt) related to age?", "`squared`"),
        ("What is the mean bmi of those with no medicine (placebo)?", "which side"),
        ("Does bmi differ by arm outside coastal clinics (North)?", "North"),
        ("Compare sbp_before and sbp_after with an unpaired t-test.", "would not use"),
        ("Compare sbp_before and sbp_after with a Mann-Whitney test.", "would not use"),
        ("Does weight differ between smokers and recovered patients?", "`recovered`"),
        ("Does the attack rate (hgt, bmi) differ by arm?", "bmi"),
        ("Does weight rise with age, with bmi?", "`bmi`"),
        ("Is there dimorphism in stature (hgt)?", "dimorphism"),
        ("Does the cost of dose differ by sex?", "`cost`"),
        ("Does the girth of smokers differ by sex?", "`girth`"),
        ("Does weight differ by arm, adjusting for sugar per day?", "sugar"),
        ("Does weight differ by arm? Weight is truncated.", "truncated"),
        ("Does weight differ by arm? bmi gives the build.", "would not use"),
        ("What is the mean bmi from 2021?", "from 2021"),
        ("Do men weigh more than those in the North?", "`North`"),
        ("Do older patients recover sooner?", "`sooner`"),
        ("What is the mean weight of immature northerners (North)?", "`immature`"),
        ("What is the mean weight of adult northerners (North)?", "`adult`"),
        ("Is weight higher in bmi-positive patients?", "positive"),
    ],
)
def test_a_part_that_is_not_used_is_named_and_nothing_is_tested(ask, question, named):
    planned = ask(question)
    assert named in planned.refusals[0].cause
    assert not planned.answers
    assert not any(analysis.is_test for analysis in planned.analyses)
    for offer in planned.refusals[0].formulas:
        assert formulas(ask(analysis=offer))


def _table(*numbers, **others):
    rng = np.random.default_rng(0)
    columns = {name: rng.uniform(1, 90, 60) for name in numbers}
    return columns | {name: rng.choice(levels, 60) for name, levels in others.items()}


BIRTHS = _table("bwt", "weight", "wage", "age", smoke=[0, 1], size=[1, 2, 3])
RELAPSES = _table("rtime", "dtime", "age", recur=[0, 1], death=[0, 1], chemo=[0, 1])
PILED = [0] * 15 + [1, 2, 3, 4, 5]
CARE = _table(
    "income",
    visits=PILED,
    ovisits=PILED,
    hospital=PILED,
    school=[12] * 9 + [*range(8, 17)],
    insured=["yes", "no"],
    region=["west", "east", "other"],
)


@pytest.mark.parametrize(
    ("table", "question", "expected"),
    [
        (BIRTHS, "Does weight differ by smoke?", "weight ~ C(smoke)"),
        (BIRTHS, "What is the mean wage of women who smoke?", "wage ~ 1; where smoke == 1"),
        (RELAPSES, "Does age hasten loss of health (rtime, recur)?", 'Surv(rtime, recur == "1") ~ age'),
        (RELAPSES, "Does age affect rtime? recur marks the event.", 'Surv(rtime, recur == "1") ~ age'),
        (RELAPSES, "Does age affect survival? Use dtime and death.", 'Surv(dtime, death == "1") ~ age'),
        (CARE, "Does income differ by insured?", "income ~ insured"),
        (_table("risk", rx=["drug", "sham"], bleed=[0, 1]), "Did the drug lower the risk of bleed?", "bleed ~ rx"),
        (CARE, "Does income rise with school?", "income ~ school"),
        (CARE, "Are the insured more likely to have at least one hospital stay?", "I(hospital >= 1) ~ insured"),
        (CARE, "What is the mean income of those with two visits or fewer?", "income ~ 1; where visits <= 2"),
        (CARE, "How many more visits do the insured make on average?", "visits ~ insured"),
        (CARE, "Is income higher in the west than in the others?", 'income ~ I(region == "west")'),
    ],
)  # fmt: skip
def test_like_columns_are_told_apart_by_the_words_beside_them(plan, table, question, expected):
    assert formulas(plan(table, question)) == expected


@pytest.mark.parametrize(
    ("table", "question", "cause"),
    [
        (BIRTHS, "Are the babies of older mothers heavier?", "`heavier`"),
        (BIRTHS, "Does wage differ by smoke? size is the number of people.", "`size`"),
        (RELAPSES, "Does chemo affect rtime?", "could mark the event"),
        (RELAPSES, "Does age affect survival in smokers (dtime, death)?", "`smokers`"),
        (RELAPSES, "Does age affect five-year survival (dtime, death)?", "year"),
        (
            _table(time=[1, 2, 3], sex=["M", "F"], tree=range(5)),
            "Do male trees grow more slowly over time than females?",
            "the outcome",
        ),
        (_table("weight", pig=range(1, 6)), "How much weight does a pig gain?", "`pig`"),
        (
            _table("futime", "ptime", "age", death=[0, 1]),
            "Does age predict ptime?",
            "(time, event)",
        ),
        (CARE, "Does income differ for those with at least one hospital visit?", "hospital visit"),
    ],
)
def test_words_that_could_be_for_another_column_are_declined(declined, table, question, cause):
    assert cause in declined(table, question).cause


def test_numbered_schools_are_clusters_though_one_is_large(plan):
    table = _table("income", school=[1] * 9 + [*range(1, 10)], insured=["yes", "no"])
    planned = plan(table, "Does income differ by insured?")
    assert formulas(planned) == "income ~ insured + cluster(school)"


def test_events_out_of_a_column_of_counts_are_pooled(plan):
    planned = plan({"y": [1, 2, 5, 0, 3], "n": [4, 9, 6, 7, 12]}, "What proportion is y out of n?")
    assert formulas(planned) == "I(y / n) ~ 1; weighted by n"


def test_a_mean_is_weighted_for_each_row_and_not_for_each_group(plan):
    columns = {"town": list("abcdef"), "county": list("xxxyyy"), "score": [1.5, 2, 5, 0, 3, 4]}
    columns["pupils"] = [40, 91, 66, 75, 12, 58]
    asked = "What is the mean score, weighting each {} by pupils?".format
    assert formulas(plan(columns, asked("town"))) == "score ~ 1; weighted by pupils"
    assert plan(columns, asked("county")).refusals


def test_each_word_that_only_describes_is_recorded(ask):
    question = "Does the handling of dose predict weight?"
    assert ask(question).analyses[0].described == ("handling",)


def test_a_refusal_offers_the_nearest_formula(ask):
    (refusal,) = ask("Among diabetics, does weight differ by arm, adjusting for age?").refusals
    assert str(refusal).endswith("--analysis 'weight_kg ~ arm + age'")


@pytest.mark.parametrize(
    "question",
    [
        "Do men and women differ in girth?",
        "How much weight do they put on per fortnight?",
        "Is weight higher on drug than surgery?",
    ],
)
def test_a_reading_that_lost_a_part_gives_way_to_the_list_of_columns(ask, question):
    (refusal,) = ask(question).refusals
    assert refusal.formulas == ()
    assert "--analysis 'outcome ~ predictor" in str(refusal)
    assert "`weight_kg`, `sbp_before`" in str(refusal)


def test_a_name_for_two_occasions_is_offered_as_each_and_as_their_change(ask):
    offers = ask("Does SBP differ by arm?").refusals[0].formulas
    assert offers == ("sbp_after ~ arm", "sbp_before ~ arm", "I(sbp_after - sbp_before) ~ arm")


def test_one_question_is_answered_though_another_is_declined(ask):
    planned = ask("Does weight differ by arm? Does mood differ by arm?")
    assert list(map(write_formula, planned.analyses)) == ["weight_kg ~ arm"]
    assert [each.part for each in planned.refusals] == ["Does mood differ by arm?"]


@pytest.mark.parametrize(
    ("feedback", "expected"),
    [
        ("also compare by sex", "weight_kg ~ arm & weight_kg ~ Sex"),
        ("Adjust for age.", "weight_kg ~ arm + age"),
        ("Only women", 'weight_kg ~ arm; where Sex == "F"'),
        ("Use bmi instead of weight", "bmi ~ arm"),
        ("drop sex", "weight_kg ~ arm"),
        ("bmi ~ site", "bmi ~ site"),
    ],
)
def test_feedback_changes_the_analysis(ask, feedback, expected):
    assert formulas(ask("Does weight differ by arm?", feedback)) == expected


@pytest.mark.parametrize(
    ("question", "feedback"),
    [
        ("Does weight differ by arm?", "Be Bayesian"),
        ("Does weight differ by arm?", "no need to adjust for age"),
        ("Does weight differ by arm?", "don't drop North"),
        ("Does weight differ by arm?", "use height instead of bmi"),
        ("Does log weight differ by arm?", "use bmi instead of weight"),
        ("Compare sbp_before and sbp_after", "use age instead of sbp_after"),
        ("Does weight differ by arm among women?", "drop sex"),
        ("Does weight differ by arm among women?", "also compare by sex"),
        ("Does weight differ by arm, adjusting for age?", "adjust for bmi instead"),
        ("Does weight differ by arm in those over 55?", "only those over 50"),
    ],
)
def test_feedback_that_cannot_be_used_is_declined(ask, question, feedback):
    assert [each.part for each in ask(question, feedback).refusals] == [feedback]


@pytest.mark.parametrize(
    "rest",
    [
        ", without adjusting for age?",
        ", unadjusted for age?",
        ", without excluding smokers?",
        "? Do not exclude smokers.",
        "? Do not use the log scale.",
        "? Use a t-test, not a Mann-Whitney test.",
        ", excluding women in the North?",
        "? Exclude smokers in the North.",
        "? Adjust for age. Does bmi differ by site? Adjust for height.",
        "? Does bmi differ by arm? Adjust the first for age.",
        "? Does bmi differ by arm? Use the log scale.",
        ", and does bmi differ by site, both adjusting for age?",
        "? Is the same true of bmi?",
        "? Does bmi?",
        " among women? Does bmi differ by arm in them too?",
    ],
)
def test_a_negation_or_an_unclear_reference_is_declined(ask, rest):
    assert ask(f"Does weight differ by arm{rest}").refusals


def test_a_later_question_never_replaces_an_earlier(ask):
    asked = "Among {}, does weight differ by arm, adjusting for age?".format
    planned = ask(f"{asked('women')} {asked('men')}")
    assert [each.filters[0].values for each in planned.analyses] == [("F",), ("M",)]
    repeated = ask("Does weight differ by arm? Repeat for women only.")
    assert formulas(repeated) == 'weight_kg ~ arm & weight_kg ~ arm; where Sex == "F"'


def test_a_legend_may_follow_its_question(plan):
    question = "Does weight differ by sex? `sex`: 1 = male, 2 = female."
    assert formulas(plan(_table("weight", sex=[1, 2]), question)) == "weight ~ sex"


def test_a_level_finds_its_column_in_a_wide_table(plan):
    table = _table(*(f"gene_{n}" for n in range(300)), arm=["a", "b"], sex=["male", "female"])
    planned = plan(table, "Does gene_217 differ by arm among women?")
    assert formulas(planned) == 'gene_217 ~ arm; where sex == "female"'


def test_a_description_states_no_hypothesis_and_skips_identifiers(ask):
    planned = ask("Describe the data.")
    (overview,) = planned.analyses
    assert planned.answers
    assert "age" in overview.columns
    assert not {"patient_id", "column_1"} & set(overview.columns)
    assert plan(planned).hypotheses == ()


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("weight ~ arm", "has no column `weight`. It has `weight_kg"),
        ("weight_kg", "needs one ~"),
        ("weight_kg ~ arm - 1", "Unknown operator"),
        ("weight_kg ~ arm; where site == 'West'", "No row has `West`"),
        ("weight_kg ~ arm; where age > 50 or bmi > 50", "with `and`"),
        ("weight_kg ~ arm; sorted", "is no option"),
        ("weight_kg ~ (age|site)", "only (1|unit)"),
        ("patient_id ~ arm", "identifier"),
        ("weight_kg ~ weight_kg", "two parts"),
        ("log(arm) ~ age", "does not hold numbers"),
    ],
)
def test_a_faulty_formula_is_declined_with_its_cause(ask, formula, cause):
    assert cause in ask(analysis=formula).refusals[0].cause


def test_no_code_in_a_formula_is_run(ask, tmp_path):
    for term in ("open('{}', 'w')", "I(open('{}', 'w'))", "{{open('{}', 'w')}}"):
        assert ask(analysis=f"age ~ {term.format(tmp_path / 'made')}").refusals
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("source", [READINGS.keys(), READINGS.values()], ids=["words", "formulas"])
def test_any_jumble_gives_a_script_or_a_refusal(ask, source):
    rng = random.Random(0)
    vocabulary = [*" ".join(source).split(), "'", '"""', "\\", "\n", "体重", "(", "-1", "`"]
    for _ in range(150):
        question, said = (" ".join(rng.choices(vocabulary, k=rng.randint(1, 9))) for _ in "ab")
        planned = ask(question, said)
        assert planned.refusals or planned.answers
        assert plan(planned).steps
        compile(scripts(planned)[ANALYSIS], ANALYSIS, "exec")
