import random
from itertools import combinations

import pytest
from exporting import exported

from workings.export.diagram import lay_out
from workings.export.flowchart import Arrow, Box, read_flowchart


def test_the_usual_ways_to_write_a_flowchart():
    chart = read_flowchart("""%% A comment
        graph LR;
        subgraph one [Inputs]
          raw-data[(Raw; data)]-->B["f(x) &amp; [y]<br/>more"]:::big
        end
        B -- keeps --> C{Good?} & D([Done]); C -.->|"no"| B
        C --- D
        style B fill:#f9f""")
    assert chart.across
    assert chart.boxes == {
        "raw-data": Box("Raw; data", "[("),
        "B": Box("f(x) & [y]\nmore"),
        "C": Box("Good?", "{"),
        "D": Box("Done", "(["),
    }
    assert chart.arrows == [
        Arrow("raw-data", "B"),
        Arrow("B", "C", "keeps"),
        Arrow("B", "D", "keeps"),
        Arrow("C", "B", "no", dashed=True),
        Arrow("C", "D", pointed=False),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sequenceDiagram\nA->>B: hi", "does not begin with"),
        ("graph TD\nA ~~> B", "is not an arrow"),
        ("graph TD\n" + " --> ".join(f"n{i}" for i in range(50)), "over 40 boxes"),
    ],
)
def test_what_cannot_be_drawn_stays_text(study, tmp_path, text, cause):
    done = exported(study.write(f"# T\n\n```mermaid\n{text}\n```\n"), tmp_path / "a.html")
    assert cause in done.warnings[0] and "<pre>" in done.path.read_text()


def test_any_text_is_read_or_refused_and_no_boxes_overlap():
    dice, drawn = random.Random(0), 0
    joints = [" --> ", " -->|a label| ", " & ", "\n", "\n", " -.-> ", "[", "--"]
    for _ in range(300):
        names = [dice.choice("abcdefg") + dice.choice(["", "[Some words]"]) for _ in range(8)]
        text = "".join(name + dice.choice(joints[: dice.choice([6, 6, 8])]) for name in names)
        try:
            chart = read_flowchart(f"graph {dice.choice(['TD', 'LR'])}\n{text}z")
        except ValueError:
            continue
        drawn += 1
        boxes, paths = lay_out(chart)
        assert len(paths) == len(chart.arrows)
        for one, other in combinations(boxes.values(), 2):
            beside = abs(one.side - other.side) > (one.breadth + other.breadth) / 2
            assert beside or abs(one.along - other.along) > (one.length + other.length) / 2
    assert 100 < drawn < 300
