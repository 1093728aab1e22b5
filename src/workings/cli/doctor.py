"""`workings doctor`."""

from typing import Annotated

import typer
from typer import Option

from workings.cli.options import Agent, AgentCommand, BaseUrl, Config, Json, Model, NoSandbox


def doctor(
    recipe: Annotated[str | None, Option(metavar="NAME", help="See `recipes`. [study]")] = None,
    agent: Agent = None,
    model: Model = None,
    agent_command: AgentCommand = None,
    base_url: BaseUrl = None,
    python: Annotated[str | None, Option(metavar="PATH", help="Python for experiments.")] = None,
    no_sandbox: NoSandbox = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Check that a run with these settings can work. It spends nothing."""
    from workings.api.doctor import diagnose
    from workings.api.settings import load_settings
    from workings.core.text import printable

    given = {
        "recipe": recipe,
        "agent": agent,
        "model": model,
        "agent_command": agent_command,
        "base_url": base_url,
        "python": python,
        "sandbox": False if no_sandbox else None,
    }
    found = diagnose(load_settings(given, config))
    lines = []
    for part in found.parts:
        mark = "ok" if part.ok else "FAILED" if part.needed else "note"
        said = "  ".join(filter(None, (part.version, " ".join(part.message.split()))))
        lines.append(f"{mark:<8}{part.name:<19}{said}".rstrip())
    lines += ["", f"A run with these settings {'can start' if found.ready else 'cannot work'}."]
    # As bytes, so that an ASCII locale cannot fail on what a program printed.
    typer.echo((found.model_dump_json() if as_json else printable("\n".join(lines))).encode())
    raise typer.Exit(0 if found.ready else 1)
