"""`workings recipes`."""

import json
from typing import Annotated

import typer


def recipes(
    name: Annotated[str | None, typer.Argument(help="A recipe's name or TOML file.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """List the recipes, or show one."""
    from workings.core.text import printable
    from workings.recipes import load_recipe, shipped_recipes

    chosen = [load_recipe(each) for each in ([name] if name else shipped_recipes())]
    if as_json:
        fields = {"name", "description"}
        print(json.dumps({"recipes": [recipe.model_dump(include=fields) for recipe in chosen]}))
        return
    lines = [f"{recipe.name:<10}{recipe.description}" for recipe in chosen]
    if name:
        for key, capability in chosen[0].capabilities.items():
            lines += ["", f"{key} -> {' | '.join(capability.next) or 'end'}"]
            lines += [f"    {capability.objective}", f"    attempts: {capability.attempts}"]
            lines += [f"    check: {use.name} ({use.mode})" for use in capability.checks]
            lines += ["    gate"] * capability.gate
        lines += ["", f"variants: {', '.join(chosen[0].variants) or 'none'}"]
        lines += [f"at the end: {', '.join(use.name for use in chosen[0].final)}"]
    print(printable("\n".join(lines)))
