"""`workings recipes`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from workings.cli.options import Json

if TYPE_CHECKING:
    from workings.core.recipe import Recipe

_MOVES = {"other": "or to", "back": "back to", "revise": "gaps go to", "routed": "or to"}


def recipes(
    name: Annotated[str | None, typer.Argument(help="A recipe's name or TOML file.")] = None,
    host: Annotated[str, typer.Option(metavar="NAME", help="The host for n0 to r3.")] = "workings",
    as_json: Json = False,
) -> None:
    """List the recipes, or draw one."""
    from workings.core.text import printable
    from workings.recipes import load_recipe, shipped_recipes

    chosen = [load_recipe(name, host)] if name else list(map(load_recipe, shipped_recipes()))
    if as_json:
        fields = {"name", "description", "variants"}
        print(json.dumps({"recipes": [recipe.model_dump(include=fields) for recipe in chosen]}))
        return
    lines = [f"{recipe.name:<7} {recipe.description}" for recipe in chosen]
    print(printable("\n".join(lines + (_drawn(chosen[0]) if name else []))))


def _drawn(recipe: "Recipe") -> list[str]:
    from workings.core.graph import edges, nodes

    names, every, line = nodes(recipe), edges(recipe), recipe.onward(recipe.start)
    width, lines = max(map(len, names)) + 2, [""]
    for name in names:
        capability, onward = recipe.capabilities[name], name in line[:-1]
        marks = ["gate"] * capability.gate + ["freezes the hypotheses"] * capability.freezes
        label = f"{line.index(name)}" if name in line else "-"
        about = capability.objective + f" [{', '.join(marks)}]" * bool(marks)
        lines.append(f"{label:>2} {name:<{width}}{about}")
        moves: dict[str, list[str]] = {}
        for edge in (each for each in every if each.source == name and each.kind in _MOVES):
            moves.setdefault(_MOVES[edge.kind], []).append(edge.target)
        notes = [f"checks: {', '.join(use.name for use in capability.checks)}"]
        notes = notes * bool(capability.checks) + [f"{k}: {', '.join(v)}" for k, v in moves.items()]
        lines += [f"   {'|' * onward:<{width}}{note}" for note in notes]
        needs = recipe.capabilities[capability.next[0]].needs if onward else ()
        lines.append("   v" * onward + f" needs {' and '.join(needs)}" * bool(needs))
    end = ", ".join([*(use.name for use in recipe.final), *["a gate"] * bool(recipe.final_gate)])
    return [
        *lines,
        f"Router: {recipe.routing.router}. At the end: {end or 'nothing'}.",
        f"Variants, as RECIPE:VARIANT: {', '.join(recipe.variants) or 'none'}.",
    ]
