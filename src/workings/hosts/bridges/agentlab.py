"""Agent Laboratory: each of its seven phases, and `perform_research` as `native`.

Its code runs through `workings exec` and its searches through `workings search`. What it keeps in
memory between phases is saved as JSON, since its own pickle holds the key.
"""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
import sys
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import MagicMock

COMMIT = "123444b"
_SOURCES = ("ai_lab_repo", "agents", "inference", "mlesolver", "papersolver", "tools", "utils")
_FINGERPRINT = "5525b2bb63cbc16f"

# Each phase, with the attribute that holds what it produced.
PHASES = {
    "literature-review": "lit_review_sum",
    "plan-formulation": "plan",
    "data-preparation": "dataset_code",
    "running-experiments": "exp_results",
    "results-interpretation": "interpretation",
    "report-writing": "report",
    "report-refinement": "reviewer_response",
}
_REVISED = ("report", "exp_results", "results_code", "interpretation")
_SHARED = (*PHASES.values(), "results_code", "second_round", *(f"prev_{n}" for n in _REVISED))
_FOLDER = Path("agentlab")
_STATE = _FOLDER / "state.json"
# Under this name it sends no temperature and no system message, which suits every model.
_BACKBONE = "o3-mini"
# It imports these at start for other providers, its own searches, and code that it would run.
_UNUSED = (
    "anthropic app arxiv datasets google google.generativeai huggingface_hub matplotlib "
    "matplotlib.pyplot numpy psutil psutil._common pypdf PyPDF2 semanticscholar sklearn "
    "sklearn.feature_extraction.text sklearn.metrics.pairwise tiktoken"
)
_COMMON = "json logging math os random re shutil sys time warnings"
_ERROR = "[CODE EXECUTION ERROR]"
_MAX_OUTPUT_CHARS = 50_000
_RUN_SCRIPT = """\
set -eo pipefail
mkdir -p outputs report/images
rm -f Figure_*.png
python code/experiment.py | tee outputs/experiment_output.log
find . -maxdepth 1 -name 'Figure_*.png' -exec cp {} report/images/ ';'
"""


def describe(request: dict[str, Any]) -> dict[str, Any]:
    files = [Path(request["path"] or "", f"{name}.py") for name in _SOURCES]
    if not all(file.is_file() for file in files):
        raise RuntimeError("--host-path must name a checkout of Agent Laboratory")
    content = b"".join(file.read_bytes().replace(b"\r\n", b"\n") for file in files)
    if hashlib.sha256(content).hexdigest()[:16] != _FINGERPRINT:
        raise RuntimeError(
            f"{request['path']} is not at the one commit that the bridge knows. "
            f"There, run: git checkout {COMMIT}"
        )
    try:
        import_module("openai"), import_module("yaml")
    except ImportError as error:
        raise RuntimeError(
            f"its Python lacks {error.name}. There, run: pip install openai pyyaml"
        ) from None
    return {
        "version": COMMIT,
        "capabilities": [*PHASES, "native"],
        "apis": ["chat"],
        "programs": ["pandoc"],
        "artifacts": {"agentlab/report.tex": "report/report.md", "Figure_*.png": "report/images/"},
    }


def invoke(request: dict[str, Any]) -> dict[str, Any]:
    capability = request["capability"]
    lab = _laboratory(request)
    if capability == "native":
        lab.perform_research()
        return {"text": lab.phd.reviewer_response}
    lab.set_model(_BACKBONE)
    if capability == "plan-formulation" and lab.phd.reviewer_response:
        # As its own loop does when the reviewers send the study back.
        lab.set_agent_attr("second_round", True)
        for name in _REVISED:
            lab.set_agent_attr(f"prev_{name}", getattr(lab.phd, name))
    getattr(lab, capability.replace("-", "_"))()
    lab.save_state(capability)
    return {"text": getattr(lab.phd, PHASES[capability])}


def _laboratory(request: dict[str, Any]) -> Any:
    host = _import_host(request)
    phases = [name.replace("-", " ") for name in PHASES]
    for name in ("src", "tex"):
        (_FOLDER / name).mkdir(parents=True, exist_ok=True)
    lab = host.LaboratoryWorkflow(
        research_topic=request["task"],
        openai_api_key=request["model"]["key"],
        agent_model_backbone=dict.fromkeys(phases, _BACKBONE),
        notes=[{"phases": phases, "note": request["prompt"]}],
        human_in_loop_flag=dict.fromkeys(phases, False),
        compile_pdf=False,
        lab_dir=str(_FOLDER),
    )
    if request["offline"]:
        # It would spend a hundred calls on looking for papers that cannot be had.
        supplied = len(list(Path("notes/papers").glob("*.md")))
        lab.num_papers_lit_review = min(lab.num_papers_lit_review, supplied)
    if _STATE.exists():
        _restore(lab, json.loads(_STATE.read_text(encoding="utf-8")))
    lab.save_state = lambda _: _save(lab)
    lab.running_experiments = partial(_keep_experiment, lab, lab.running_experiments)
    lab.reviewers.inference = partial(_keep_reviews, lab, lab.reviewers.inference)
    add_review = lab.phd.add_review
    lab.phd.add_review = lambda review, _: add_review(review, _Papers(strict=True))
    return lab


def _import_host(request: dict[str, Any]) -> ModuleType:
    model = request["model"]
    os.environ.update(OPENAI_BASE_URL=model["url"], OPENAI_API_KEY=model["key"])
    completions = import_module("openai.resources.chat").Completions
    create = completions.create
    completions.create = lambda self, **asked: create(self, **{**asked, "model": model["name"]})
    sys.modules.update({name: MagicMock(__all__=[]) for name in _UNUSED.split()})
    sys.modules["common_imports"] = common = ModuleType("common_imports")
    vars(common).update({name: import_module(name) for name in _COMMON.split()})
    # Its other modules copy these names as they are imported.
    tools = vars(import_module("tools"))
    tools.update(ArxivSearch=_Papers, HFDataSearch=_NoDatasets, execute_code=_try_code)
    host = import_module("ai_lab_repo")
    vars(host).update(research_topic=request["task"], compile_pdf=False)
    return host


def _save(lab: Any) -> None:
    state = {
        "format": 1,
        "agents": {name: getattr(lab.phd, name) for name in _SHARED},
        "papers": lab.phd.lit_review,
        "finished": lab.phase_status,
    }
    _write(_STATE, json.dumps(state, indent=1))
    for phase, name in PHASES.items():
        if (text := getattr(lab.phd, name)) and name not in ("dataset_code", "exp_results"):
            _write(_FOLDER / ("report.tex" if name == "report" else f"{phase}.md"), text)


def _restore(lab: Any, state: dict[str, Any]) -> None:
    for name in _SHARED:
        lab.set_agent_attr(name, state["agents"][name])
    lab.phd.lit_review, lab.phase_status = state["papers"], state["finished"]


def _write(path: Path, text: str) -> None:
    """Whole or not at all, and only if it differs, so that a phase's changes can be told."""
    content = text.encode(errors="replace")
    if not path.is_file() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.partial")
        draft.write_bytes(content)
        draft.replace(path)


def _keep_reviews(lab: Any, review: Any, plan: str, report: str) -> str:
    """It only prints them."""
    reviews: str = review(plan, report)
    lab.set_agent_attr("reviewer_response", reviews)
    return reviews


def _keep_experiment(lab: Any, phase: Any) -> bool:
    """Runs the best code once more, since the files on disk are those of the last attempt."""
    repeat: bool = phase()
    _write(Path("code/experiment.py"), f"{lab.phd.dataset_code}\n{lab.phd.results_code}\n")
    _write(Path("code/run.sh"), _RUN_SCRIPT)
    lab.set_agent_attr("exp_results", _execute(["bash", "code/run.sh"], None))
    return repeat


def _try_code(code: str, timeout: float = 600) -> str:
    _write(_FOLDER / "trial.py", code)
    return _execute(["python", str(_FOLDER / "trial.py")], timeout)


def _execute(command: list[str], timeout: float | None) -> str:
    try:
        done = _workings("exec", "--", *command, timeout=timeout)
    except subprocess.TimeoutExpired:
        return f"{_ERROR}: the code ran for over {timeout} seconds. Make it faster."
    failure = f"{_ERROR}: {done.stderr[-_MAX_OUTPUT_CHARS:]}" if done.returncode else ""
    return done.stdout[-_MAX_OUTPUT_CHARS:] + failure


def _workings(*words: str, timeout: float | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["workings", *words],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=timeout,
        check=False,
    )


class _Papers:
    """Its arXiv client, served by the run's papers and services. A `strict` one raises."""

    def __init__(self, strict: bool = False) -> None:
        self._strict = strict

    def find_papers_by_str(self, query: str, N: int = 20) -> str:  # noqa: N803
        found = [
            f"Title: {paper['title']}\nSummary: {paper['abstract'] or ''}\n"
            f"Publication Date: {paper['year'] or ''}\narXiv paper ID: {paper['key']}\n"
            for paper in self._search(query, f"--limit={N}").get("papers", ())
        ]
        return "\n".join(found) or "No paper was found."

    def retrieve_full_paper_text(self, key: str) -> str:
        if document := self._search(key, "--full-text").get("document"):
            return "\n".join(document["pages"])[:_MAX_OUTPUT_CHARS]
        if self._strict:
            raise LookupError(f"the text of {key} cannot be had")
        return f"The text of {key} cannot be had."

    # It asks the same thing for each section of its paper, which the run would take for a loop.
    @staticmethod
    @cache
    def _search(query: str, option: str) -> dict[str, Any]:
        done = _workings("search", "--json", option, "--", " ".join(query.split())[:300])
        found: dict[str, Any] = {} if done.returncode else json.loads(done.stdout)
        return found


class _NoDatasets:
    """Its index of Hugging Face datasets. A study here analyses the supplied data."""

    def retrieve_ds(self, query: str) -> list[str]:
        return ["No dataset search is available. The study's data is in the folder data/."]

    def results_str(self, results: list[str]) -> list[str]:
        return results
