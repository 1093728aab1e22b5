"""Scripted replies for the `rubric` recipe, on the task in scripted.py."""

import json
import shlex

GOALS = {
    "goals": [{"id": "G1", "statement": "Compare the plots.", "quote": "differ between the plots"}]
}
GROUNDING = {
    "shortfall": "Nothing was found.",
    "notes": [{"goal": "G1", "methods": ["Compare means"]}],
}
SURVEY = {"goals": [{"goal": "G1", "data_sources": ["data/yields.csv"], "feasible": ["Means"]}]}


def criterion(name, title, path, **changes):
    return {
        "id": name,
        "title": title,
        "goals": ["G1"],
        "priority": "high",
        "data_sources": ["data/yields.csv"],
        "experiments": [title],
        "artifacts": [{"type": "result", "path": path}],
        "satisfaction_condition": f"{title} is reported, whatever it is.",
        "risk_if_missing": "No answer.",
    } | changes


MEANS = criterion("C1", "Each plot's mean", "outputs/means.json")
GAP = criterion("C2", "The difference of the means", "outputs/gap.json")


def rubric(*criteria):
    return {"criteria": list(criteria), "execution_plan": ["Average."]}


def opinion(
    name, verdict="met", quote="The south plot yields more", file="outputs/means.json", **more
):
    evidence = [{"file": file}, {"file": "report/report.md", "quote": quote}]
    return {"criterion": name, "verdict": verdict, "evidence": evidence} | more


def say(value):
    return f"echo {shlex.quote(json.dumps(value))}"


def review(*opinions):
    return say({"opinions": list(opinions)})


GAP_CODE = """import json
m = json.load(open("outputs/means.json"))
json.dump({"difference": m["south"]["mean_yield"] - m["north"]["mean_yield"]}, open("outputs/gap.json", "w"))
"""
ADD_GAP = f"""printf %s {shlex.quote(GAP_CODE)} > code/gap.py
echo 'python code/gap.py' >> code/run.sh
workings exec -- bash code/run.sh
grep -q gap.json report/report.md || printf '\\nThe difference between the plots is [2.30](../outputs/gap.json#/difference).\\n' >> report/report.md
"""
GAP_MET = opinion("C2", quote="The difference between the plots is 2.30", file="outputs/gap.json")
GAP_UNMET = {"criterion": "C2", "verdict": "unmet", "gap": "The plots are never compared."}
SCRIPTS = {
    "goals": say(GOALS),
    "grounding": say(GROUNDING),
    "survey": say(SURVEY),
    "rubric": say(rubric(MEANS, GAP)),
    "execute": "good_work; good_report",
    "revise": ADD_GAP,
    "verify": f"if [ -e outputs/gap.json ]; then {review(GAP_MET)}; else {review(opinion('C1'), GAP_UNMET)}; fi",
}
