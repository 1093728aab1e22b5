"""A scripted model that does each of ARK's tasks in ARK's own layout, through Codex's shell."""

from agents.trial import ANALYSE
from hosts.hosted import objective
from hosts.lab_script import RESULTS, SCAFFOLD
from model_server import Say, Shell, turns

STATE = "auto_research/state"
PAPER = SCAFFOLD.replace("[RESULTS HERE]", RESULTS.partition("\n\n")[0])
WRITE = Shell(f"cat > paper/main.tex <<'END'\n{PAPER}\nEND")
REVIEW = Shell(f"echo 'Overall Score: 9/10' > {STATE}/latest_review.md")
ROLES = {
    "researcher": "Work out",
    "planner": "Plan the",
    "experimenter": "Write the experiments",
    "coder": "Mend or extend",
    "writer": "Write paper/main.tex",
    "reviewer": "Review the paper",
}
# ARK's own tasks, by their first words.
NATIVE = {
    "Analyze the project proposal": Shell(f"echo 'Weigh the birds.' > {STATE}/idea.md"),
    "Read the idea summary": Shell(f"echo 'One table.' > {STATE}/project_context.md"),
    "You are planning experiments": Shell(f"echo 'experiments: []' > {STATE}/experiment_plan.yaml"),
    "Execute ALL planned experiments": ANALYSE,
    "Evaluate whether we have sufficient": Say('{"sufficient": true}'),
    "Write a COMPLETE": WRITE,
    "Please review the current paper": REVIEW,
}


def task(request):
    return request.prompt.partition("## Current Task")[2].strip()


def answer(request):
    first = next((said for cue, said in NATIVE.items() if task(request).startswith(cue)), None)
    return first if first and not request.results else Say("Done.")


def roles(**answers):
    """A script for steps, which leaves ARK's own tasks to `answer`. The last answer repeats."""

    def script(request):
        if not task(request).startswith("# Task"):
            return answer(request)
        asked = objective(request)
        role = next(name for name, cue in ROLES.items() if asked.startswith(cue))
        return turns(*answers.get(role, [Say("Done.")]))(request)

    return script
