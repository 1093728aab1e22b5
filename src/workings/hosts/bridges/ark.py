"""ARK on its Codex engine: each of its six roles, and `Orchestrator.run` as `native`.

Its state is files, and its project folder is the workspace. Left to its defaults it would kill
processes by name across the machine, push to GitHub and mail its maintainers; see `disarm`.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

COMMIT = "bf330e6"
_FINGERPRINT = "d00cc596483b3f4e"
ROLES = ("researcher", "planner", "experimenter", "coder", "writer", "reviewer")
# Claude Code and Gemini would be called outside the proxy, for a title or a summary.
_FORBIDDEN = ("pkill", "killall", "gh", "mail", "claude", "gemini")
_PROJECT = "study"
# Its own preset without a page count. With one, it pads or cuts the paper to fit.
_VENUE = {"venue": "Technical Report", "venue_format": "article", "venue_pages": 0}
_KEY_VARIABLE = "WORKINGS_MODEL_TOKEN"
_CODEX = """\
model = {name}
model_provider = "workings"
allow_login_shell = false
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
shell_environment_policy.exclude = ["{variable}"]

[features]
apps = false
plugins = false
daemon_auto_start = false
enable_request_compression = false
shell_snapshot = false

[model_providers.workings]
name = "Workings"
base_url = {url}
env_key = "{variable}"
"""


def describe(request: dict[str, Any]) -> dict[str, Any]:
    package = _package()
    files = sorted(package.rglob("*.py"), key=Path.as_posix)
    content = b"".join(file.read_bytes().replace(b"\r\n", b"\n") for file in files)
    # Its version number stays the same across commits, and `disarm` was written for this one.
    if hashlib.sha256(content).hexdigest()[:16] != _FINGERPRINT:
        raise RuntimeError(
            f"{package} is not at the one commit that the bridge knows. "
            f"In its checkout, run: git checkout {COMMIT}"
        )
    if sys.version_info < (3, 10):  # noqa: UP036
        raise RuntimeError("ARK fails to import before Python 3.10. Name a later --host-python")
    if not all(map(find_spec, ("yaml", "fitz", "PIL"))):
        raise RuntimeError(
            "its Python lacks a library. There, run: pip install pyyaml pymupdf pillow"
        )
    return {
        "version": COMMIT,
        "capabilities": [*ROLES, "native"],
        "apis": ["responses"],
        "programs": ["codex", "git", "pdflatex", "bibtex", "pandoc"],
        "artifacts": {
            "paper/main.tex": "report/report.md",
            "paper/figures/**/*.png": "report/images/",
            "experiments/**/*.py": "code/experiments/",
            "scripts/**/*.py": "code/scripts/",
        },
    }


def invoke(request: dict[str, Any]) -> dict[str, Any]:
    role = request["capability"]
    ark = orchestrator(request)
    if role == "native":
        ark.run()
        review = ark.latest_review_file
        return {"text": review.read_text(errors="replace") if review.exists() else ""}
    if role == "researcher" and not (ark.state_dir / "project_context.md").exists():
        ark._run_research_phase()
    if role == "reviewer" and (ark.latex_dir / "main.tex").exists():
        ark.compile_latex()
    if not (text := ark.run_agent(role, request["prompt"])).strip():
        raise RuntimeError(f"ARK's {role} gave no answer. The step's agent.log has ARK's log")
    return {"text": text}


def orchestrator(request: dict[str, Any]) -> Any:
    workspace, home = Path.cwd(), Path.home()
    kind = disarm()
    _overlook_the_prompt(import_module("ark.engines.cli"))
    _prepare_home(home, request["model"])
    _prepare_project(workspace, request)
    ark = kind(_PROJECT, model="codex", code_dir=str(workspace), project_dir=str(workspace))
    # Its log and its ledger change at every call, and would pass for progress in the workspace.
    ark.log_file = home / "ark.log"
    ark._write_cost_report = lambda: None
    return ark


def disarm() -> Any:
    """ARK's orchestrator class, once nothing in this process can kill by name, push or mail."""
    sys.addaudithook(_refuse)
    for name in [name for name in os.environ if name.startswith("ARK_TELEGRAM_")]:
        del os.environ[name]
    # Without its dashboard's package it clones no conda environment, and uses the run's Python.
    modules: dict[str, Any] = sys.modules
    modules["website"] = None
    kind = import_module("ark.orchestrator").Orchestrator
    kind._cleanup_cli_state = lambda self: None
    kind.send_notification = lambda self, subject, *_, **__: self.log(f"Not sent: {subject}")
    return kind


def _refuse(event: str, arguments: tuple[Any, ...]) -> None:
    """ARK pushes after every commit, whatever its settings say, and carries on if that fails."""
    if event == "subprocess.Popen":
        program, *words = map(os.fsdecode, arguments[1])
        name = Path(program).name
        if name in _FORBIDDEN or (name == "git" and words[:1] == ["push"]):
            raise PermissionError(f"Workings does not let ARK run: {' '.join([name, *words[:1]])}")


def _overlook_the_prompt(cli: Any) -> None:
    """Codex's arguments and its log hold the prompt, whose words ARK would take for symptoms."""
    execute = cli.CodexCLI.execute

    def logged(self: Any, **given: Any) -> tuple[Any, ...]:
        code, answer, log, *rest = execute(self, **given)
        # It waits five minutes if this says "rate limit". A real one stops the step at the proxy.
        print(log)
        return (code, answer, "", *rest)

    cli.CodexCLI.execute = logged
    # After a minute it kills any descendant with a word such as `less` or `more` in its arguments.
    blocking = cli._BLOCKING_PATTERNS.pattern
    cli._BLOCKING_PATTERNS = re.compile(rf"\A(?!.*\[SYSTEM RULE\])(?s:.*?)(?:{blocking})")


def _package() -> Path:
    spec = find_spec("ark")
    if spec is None or spec.origin is None:
        raise RuntimeError("its Python has no ARK. Name ARK's checkout with --host-path")
    return Path(spec.origin).parent


def _prepare_home(home: Path, model: dict[str, str]) -> None:
    (home / ".codex").mkdir(exist_ok=True)
    quoted = {name: json.dumps(model[name], ensure_ascii=False) for name in ("name", "url")}
    (home / ".codex/config.toml").write_text(_CODEX.format(**quoted, variable=_KEY_VARIABLE))
    os.environ[_KEY_VARIABLE] = model["key"]
    # It activates a conda environment before it draws figures. The run's Python is already active.
    (home / ".bashrc").write_text("conda() { :; }\nmamba() { :; }\n")
    (home / ".gitconfig").write_text("[user]\nname = ARK\nemail = ark@localhost\n")
    os.environ["GIT_CEILING_DIRECTORIES"] = str(Path.cwd().parent)


def _prepare_project(workspace: Path, request: dict[str, Any]) -> None:
    task = request["task"]
    title = " ".join(re.sub(r"[^\w\s,.?-]", "", task.strip().split("\n")[0]).split())[:100]
    config = {
        "project": _PROJECT,
        "title": title.replace("_", " ") if len(title) > 3 else "A study",
        "research_idea": request["prompt"] if request["capability"] == "native" else task,
        "goal_anchor": task,
        "auto_github_remote": False,
        **_VENUE,
    }
    # Written afresh, so that no agent's edit can turn on Telegram, a cloud or a provider's key.
    (workspace / "config.yaml").write_text(import_module("yaml").safe_dump(config))
    blanks = {
        "PROJECT_NAME": _PROJECT,
        "PAPER_TITLE": config["title"],
        "VENUE_NAME": _VENUE["venue"],
        "VENUE_FORMAT": _VENUE["venue_format"],
        "VENUE_PAGES": "any number of",
        "LATEX_DIR": "paper",
        "FIGURES_DIR": "paper/figures",
        "CUSTOM_TEMPLATE_NOTES": "",
    }
    # Its pipeline looks for results under this name, and our checks under the other.
    (workspace / "outputs").mkdir(exist_ok=True)
    if not os.path.lexists(workspace / "results"):
        (workspace / "results").symlink_to("outputs")
    (workspace / "agents").mkdir(exist_ok=True)
    for role in ROLES:
        # Its research phase appends to these, so they are state.
        if not (prompt := workspace / f"agents/{role}.prompt").exists():
            text = (_package() / f"templates/agents/{role}.prompt").read_text()
            for name, value in blanks.items():
                text = text.replace(f"{{{name}}}", str(value))
            prompt.write_text(text)
