"""Real agent-written studies, whose numbers were labelled by a model."""

import json
from collections import Counter

from workings.auditing.numbers import trace


def test_labelled_numbers(shared):
    seen = Counter()
    for labels in sorted((shared / "reports/labels").glob("*.jsonl")):
        workspace = shared / "reports/workspaces" / labels.stem
        numbers = trace(workspace, workspace / "report/report.md").numbers
        status = {(n.line, n.col + i): n.status for n in numbers for i in range(len(n.text))}
        for label in map(json.loads, labels.read_text(encoding="utf-8").splitlines()):
            seen[label["label"], status.get((label["line"], label["col"]))] += 1

    def share(labels, statuses):
        among = {key: count for key, count in seen.items() if key[0] in labels}
        return sum(count for key, count in among.items() if key[1] in statuses) / sum(
            among.values()
        )

    sound, flagged = {"traced", "derived", "given", "not_a_claim"}, {"contradicted", "unsupported"}
    assert share({"traced"}, {"traced"}) >= 0.9
    assert share(sound, {"contradicted"}) == 0
    assert share(sound, flagged) <= 0.08
    assert share({"contradicted"}, flagged) >= 0.7
