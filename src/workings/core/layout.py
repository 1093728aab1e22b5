"""The names inside a workspace that agents, checks and outside scripts agree on."""

DATA = "data"
PAPERS = "related_work"
SUPPLIED = (DATA, PAPERS)
CODE = "code"
OUTPUTS = "outputs"
IMAGES = "report/images"
REPORT = "report/report.md"
OPEN_PROBLEMS = "report/open-problems.md"
RUN_SCRIPT = "code/run.sh"
TASK = "task.md"
NOTES = "notes"
