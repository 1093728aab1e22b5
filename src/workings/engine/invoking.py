"""Putting one capability to its agent, for a step or for a check."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import JsonValue

from workings.agents import Agent, Call, Reply
from workings.core.result import Known
from workings.core.results import RESULTS
from workings.core.settings import Role
from workings.core.task import Task
from workings.engine import notes
from workings.engine.calls import ask, ask_for, parse_reply
from workings.engine.harness import StepHarness
from workings.engine.run import Run
from workings.sandbox import Sandbox
from workings.sandbox.exec_client import SOCKET_VARIABLE
from workings.sandbox.exec_server import serve
from workings.store import place


@dataclass(frozen=True)
class Means:
    """What this process has to work with."""

    agents: Mapping[Role, Agent]
    sandbox: Sandbox


def known(run: Run) -> Known:
    """What a result is checked against, as the workspace stands now."""
    state, store = run.state, run.store
    supplied = store.files(state.prepared.supplied) if state.prepared else {}
    return Known(
        question=state.task.text,
        files=store.files(store.snapshot(run.folder.workspace)).keys() | supplied.keys(),
        results={kind: result for kind in RESULTS if (result := state.result(kind))},
        papers=state.papers,
    )


def invoke(
    run: Run, means: Means, name: str, prompt: str, folder: Path, conversation: str | None = None
) -> tuple[Reply, JsonValue]:
    """The reply and its structured result. `folder` keeps the prompt and the raw output."""
    state = run.state
    capability = state.recipe.capabilities[name]
    agent, choice = means.agents[capability.role], state.settings.choice(capability.role)
    kind = RESULTS[capability.result] if capability.result else None
    folder.mkdir(parents=True, exist_ok=True)
    place(folder, "prompt.md", prompt)
    sandbox = _viewing(run, means.sandbox, capability.view, folder)
    harness = StepHarness(run, sandbox)
    blind = capability.view == "none"
    with serve(run.folder.workspace, harness) as socket:
        if capability.view == "write":
            sandbox = sandbox.plus(env={SOCKET_VARIABLE: str(socket)}, readable=[socket.parent])
        call = Call(
            prompt=prompt,
            capability=name,
            task=Task(question=state.task.question) if blind else state.task,
            sandbox=sandbox,
            harness=harness,
            transcript=folder / "agent.log",
            results=dict(state.results),
            search=harness.search if capability.view == "write" else None,
            feedback=notes.feedback(state),
            model=choice.model,
            conversation=conversation,
            schema=kind.model_json_schema() if kind else None,
        )
        if kind is None:
            return ask(agent, call, harness, choice.fallback_model), None
        return ask_for(
            lambda text: parse_reply(text, kind).settle(known(run)),
            agent,
            call,
            harness,
            choice.fallback_model,
        )


def _viewing(run: Run, sandbox: Sandbox, view: str, folder: Path) -> Sandbox:
    if view == "write":
        return sandbox
    workspace, home = run.folder.workspace, run.folder.home
    sandbox = sandbox.plus(env={SOCKET_VARIABLE: ""})  # In a run, with no way to reach it.
    if view == "read":
        return replace(sandbox, writable=(home,)).plus(readable=[workspace])
    empty = folder / "empty"
    empty.mkdir(exist_ok=True)
    linked = run.state.prepared.linked if run.state.prepared else ()
    readable = [
        p for p in sandbox.readable if not (p.is_relative_to(workspace) or str(p) in linked)
    ]
    return replace(sandbox, cwd=empty, writable=(home, empty), readable=tuple(readable))
