"""The worked examples of docs/extending.md."""

from pathlib import Path

import pytest
from scripted import route

import workings

EXAMPLES = Path(__file__).parents[1] / "examples" / "extending"


def test_an_agent_a_check_and_a_recipe_are_one_file_each(bench):
    status = bench.run(agent=str(EXAMPLES / "counter.py"), recipe=str(EXAMPLES / "memo.toml"))
    assert (status.state, route(status)) == ("complete", [("direct", "done")])
    assert "has [8](" in bench.report
    assert bench.state.steps[0].verdicts["brevity"].result == "supported"


def test_the_check_sends_a_long_report_back(bench):
    wordy = "good_work; good_report; [ $STEP = 2 ] || yes word | head -200 >> report/report.md"
    status = bench.agent(direct=wordy).run(recipe=str(EXAMPLES / "memo.toml"))
    assert (status.state, len(status.steps)) == ("complete", 2)
    assert "Cut it to 150" in bench.prompt(2)


@pytest.mark.parametrize(
    ("source", "said"),
    [(None, "no Python file"), ("def (", "SyntaxError"), ("", "does not define")],
)
def test_a_bad_file_is_refused_before_the_run(bench, source, said):
    if source is not None:
        (bench.root / "mine.py").write_text(source)
    (bench.root / "mine.toml").write_text(
        'extends = "direct"\nfinal = [{ name = "c", file = "mine.py" }]'
    )
    for settings in ({"agent": "mine.py"}, {"recipe": "mine.toml"}):
        with pytest.raises(workings.WorkingsError, match=said):
            bench.run(**settings)
    assert not bench.out.exists()
