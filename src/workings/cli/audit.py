"""`workings audit`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option


def audit(
    path: Annotated[Path, Argument(help="A run, a workspace or a Markdown report.", metavar="DIR")],
    json: Annotated[bool, Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Trace a report's numbers to its results, check its files, and replay its code."""
    from workings.api.audit import audit

    found = audit(path)
    for finding in found.findings:
        typer.echo(f"{finding.severity}: {finding}", err=json)
    if json:
        typer.echo(found.model_dump_json(indent=2).encode())
    raise typer.Exit(1 if found.errors else 0)
