"""EvoScientist: each of its six roles as a graph of its own, and its main agent as `native`.

Its roles keep no conversation, so the workspace is all the state. Its memory is in the run's home.
"""

from __future__ import annotations

import gc
import json
import os
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

VERSION = "0.3.8"
ROLES = {
    "planner": "planner-agent",
    "research": "research-agent",
    "code": "code-agent",
    "debug": "debug-agent",
    "data-analysis": "data-analysis-agent",
    "writing": "writing-agent",
}
# These need its server, which would outlive the step, or a person to answer.
_OFF = (
    "enable_async_subagents",
    "enable_scheduler",
    "enable_ask_user",
    "memory_workers_enabled",
    "memory_skill_synthesis_enabled",
)


def describe(request: dict[str, Any]) -> dict[str, Any]:
    try:
        version = metadata.version("evoscientist")
    except metadata.PackageNotFoundError:
        version = "no EvoScientist"
    if version != VERSION:
        raise RuntimeError(
            f"its Python has {version}, and the bridge knows only {VERSION}. "
            f"There, run: pip install evoscientist=={VERSION}"
        )
    return {
        "version": version,
        "capabilities": [*ROLES, "native"],
        "apis": ["chat", "responses", "messages"],
        "artifacts": {
            "final_report.md": "report/report.md",
            "artifacts/**/*.png": "report/images/",
            "artifacts/**/*": "outputs/",
        },
    }


def invoke(request: dict[str, Any]) -> dict[str, Any]:
    gc.disable()  # Collecting while it imports takes a sixth of its start.
    _configure(request["model"])
    workspace = import_module("EvoScientist.paths").Workspace(Path.cwd())
    if request["capability"] == "native":
        graph = import_module("EvoScientist.EvoScientist").create_cli_agent(workspace=workspace)
    else:
        build = import_module("EvoScientist.subagents._factory").build_async_subagent_graph
        graph = build(ROLES[request["capability"]], workspace=workspace)
    gc.freeze()
    gc.enable()
    asked = {"messages": [{"role": "user", "content": request["prompt"]}]}
    options = {"configurable": {"thread_id": "workings", "hitl_suppressed": True}}
    last = None
    for state in graph.stream(asked, options, stream_mode="values"):
        if state.get("messages") and state["messages"][-1] is not last:
            last = state["messages"][-1]
            for call in getattr(last, "tool_calls", ()):
                print(call["name"], json.dumps(call["args"]))
    return {"text": str(last.text) if last else ""}


def _configure(model: dict[str, str]) -> None:
    provider = "anthropic" if model["api"] == "messages" else "openai"
    os.environ[f"CUSTOM_{provider.upper()}_BASE_URL"] = model["url"]
    os.environ[f"CUSTOM_{provider.upper()}_API_KEY"] = model["key"]
    os.environ["EVOSCIENTIST_USE_RESPONSES_API"] = str(model["api"] == "responses").lower()
    settings = import_module("EvoScientist.config.settings")
    # A .env in the workspace would outrank these variables, and lead around the proxy.
    vars(settings)["find_dotenv"] = lambda *_, **__: ""
    chosen = {"provider": f"custom-{provider}", "model": model["name"]}
    path = settings.get_config_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({**chosen, **dict.fromkeys(_OFF, False)}))
