"""What each recipe and rigor level adds to `direct`, when a scripted agent gets everything right.

The harness's own time is that in which no agent is working. It includes the audit and its replays.
"""

import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import rubric_script
from scripted import DEFAULTS, Bench, Scripted
from stage_script import CRITICS, STUDY, stages

from workings.agents import AGENTS
from workings.sandbox import probe

HOST = DEFAULTS | {
    "native": DEFAULTS["direct"],
    "plan": """good_plan; echo '{"next": {"move": "investigate", "reason": "It is planned."}}'""",
    "investigate": """good_work; echo '{"next": {"move": "write", "reason": "It has run."}}'""",
    "write": """good_report; echo '{"next": {"move": "review", "reason": "It is written."}}'""",
    "review": """echo '{"problems": [], "next": {"move": "finish", "reason": "It holds."}}'""",
}
RUBRIC = rubric_script.SCRIPTS | {
    "rubric": rubric_script.say(rubric_script.rubric(rubric_script.MEANS))
}
SCRIPTS = {"direct": DEFAULTS | CRITICS, "study": STUDY, "rubric": RUBRIC, "stages": stages()}
SCRIPTS |= dict.fromkeys(("n0", "r1", "r2", "r3"), HOST)
LEVELS = ("fast", "standard", "thorough", "max")
calls = []


class Timed(Scripted):
    def work(self, call):
        started = time.perf_counter()
        reply = super().work(call)
        calls.append((started, time.perf_counter(), len(call.prompt)))
        return reply


def measure(recipe, **settings):
    """Agent calls, prompt characters and the harness's seconds."""
    calls.clear()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), confined=probe() is None).agent(**SCRIPTS[recipe])
        idle_since, own = time.perf_counter(), 0.0
        status = bench.run(recipe=recipe, offline=True, **settings)
        ended = time.perf_counter()
    assert status.state == "complete", status.findings
    for start, end, _ in sorted(calls):
        own, idle_since = own + max(start - idle_since, 0), max(idle_since, end)
    return len(calls), sum(chars for *_, chars in calls), own + ended - idle_since


def main():
    AGENTS["scripted"] = f"{__name__}:Timed"
    measure("direct")  # Loads the libraries.
    figures = {recipe: measure(recipe) for recipe in SCRIPTS}
    _, base_chars, base_seconds = figures["direct"]
    for recipe, (count, chars, seconds) in figures.items():
        prompts = f"{chars:>6,} characters ({chars / base_chars:.1f} times)"
        own = f"{seconds:.1f} s of its own ({seconds / base_seconds:.1f} times)"
        print(f"{recipe:<7} {count:>2} calls, {prompts}, {own}")
    for recipe in ("direct", "study", "stages"):
        counts = (f"{level} {measure(recipe, rigor=level)[0]}" for level in LEVELS)
        print(f"{recipe} calls by rigor: {', '.join(counts)}")


if __name__ == "__main__":
    main()
