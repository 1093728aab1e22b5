"""The commands that start, continue and steer a run."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from workings.cli.options import (
    Agent,
    AgentCommand,
    Approve,
    BaseUrl,
    Config,
    Data,
    Deadline,
    IdleTimeout,
    Json,
    MaxCost,
    MaxSteps,
    MaxTokens,
    Model,
    NoSandbox,
    Offline,
    Papers,
    Question,
    Rubric,
    Run,
    TaskFolder,
    given_settings,
)


def run(
    context: typer.Context,
    out: Annotated[Path, Option(metavar="RUN", help="A new folder for the run.")],
    task: TaskFolder = None,
    question: Question = None,
    data: Data = None,
    papers: Papers = None,
    recipe: Annotated[str | None, Option(metavar="NAME", help="See `recipes`. [study]")] = None,
    rubric: Rubric = None,
    agent: Agent = None,
    model: Model = None,
    agent_command: AgentCommand = None,
    base_url: BaseUrl = None,
    approve: Approve = None,
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    max_steps: MaxSteps = None,
    deadline: Deadline = None,
    idle_timeout: IdleTimeout = None,
    python: Annotated[str | None, Option(metavar="PATH", help="Python for experiments.")] = None,
    offline: Offline = False,
    no_sandbox: NoSandbox = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Run a study."""
    from workings.api.runs import start_watched
    from workings.api.settings import load_settings
    from workings.api.tasks import load_task
    from workings.cli.attend import attend
    from workings.cli.progress import Progress

    loaded = load_task(task, question, data or (), papers or ())
    settings = load_settings(given_settings(context), config)
    with Progress() as progress:
        result = start_watched(loaded, out, settings, progress)
    raise typer.Exit(attend(result, as_json=as_json))


def resume(
    context: typer.Context,
    run: Run,
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    max_steps: MaxSteps = None,
    deadline: Deadline = None,
    idle_timeout: IdleTimeout = None,
    approve: Approve = None,
    agent: Agent = None,
    model: Model = None,
    agent_command: AgentCommand = None,
    base_url: BaseUrl = None,
    offline: Offline = False,
    no_sandbox: NoSandbox = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Continue a run, if need be with other limits."""
    from workings.api.runs import resume_watched
    from workings.cli.attend import attend
    from workings.cli.progress import Progress

    with Progress() as progress:
        result = resume_watched(run, given_settings(context), config, progress)
    raise typer.Exit(attend(result, as_json=as_json))


def status(run: Run, as_json: Json = False) -> None:
    """Show the state of a run."""
    from workings.api.status import status
    from workings.cli.summary import show

    show(status(run), as_json=as_json, steps=True)


def approve(run: Run, as_json: Json = False) -> None:
    """Let the step at a waiting gate stand."""
    from workings.api.runs import approve
    from workings.cli.summary import show_decision

    show_decision("Approved.", approve(run), as_json=as_json)


def revise(
    run: Run, text: Annotated[str, Argument(help="What to change.")], as_json: Json = False
) -> None:
    """Send the step at a waiting gate back, with feedback."""
    from workings.api.runs import revise
    from workings.cli.summary import show_decision

    show_decision("The feedback is saved.", revise(run, text), as_json=as_json)


def stop(run: Run, as_json: Json = False) -> None:
    """Stop a live run. It can be resumed."""
    from workings.api.runs import stop
    from workings.cli.summary import show

    show(stop(run), as_json=as_json)


def execute(command: Annotated[list[str], Argument(help="The command, after `--`.")]) -> None:
    """Inside a run: run an experiment and record it."""
    from workings.sandbox.exec_client import execute

    raise typer.Exit(execute(command))
