import shlex

import pytest
from scripted import kinds

ABLATION = """import csv, sys
yields = [float(row["yield"]) for row in csv.DictReader(open("data/yields.csv"))]
kept = yields[{dropped}:]
print("drop_" + sys.argv[1], sum(kept) / len(kept), max(kept) / min(kept), sep=",")
"""
RUN = "python code/means.py; (echo arm,mean,ratio; for n in 0 1 2; do python code/arm.py $n; done) > outputs/arms.csv"


@pytest.mark.parametrize(("dropped", "flagged"), [("0", True), ("int(sys.argv[1])", False)])
def test_a_script_that_ignores_its_condition_is_flagged(bench, dropped, flagged):
    code = f"printf %s {shlex.quote(ABLATION.format(dropped=dropped))} > code/arm.py"
    script = f"good_code; {code}; echo '{RUN}' > code/run.sh; workings exec -- bash code/run.sh"
    status = bench.agent(direct=f"{script}; good_report").run(recipe="direct")
    assert len(bench.read("outputs/arms.csv").splitlines()) == 4
    assert ("identical_results" in kinds(status, "warning")) == flagged
