"""The shipped recipes, and reading one from TOML."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from workings.checks import CHECKS
from workings.core.errors import WorkingsError
from workings.core.recipe import Recipe
from workings.core.record import explain
from workings.routing import ROUTERS

__all__ = ["load_recipe", "shipped_recipes"]

_HERE = Path(__file__).parent
MAX_TEMPLATE_CHARS = 5000
_VARIANTS = TypeAdapter(dict[str, dict[str, Any]])


def shipped_recipes() -> list[str]:
    return sorted(path.stem for path in _HERE.glob("*.toml"))


def load_recipe(name: str) -> Recipe:
    """A shipped recipe by name, or the user's by path, with its templates read in.

    `NAME:a+b` lays the recipe's variants `a` and `b` over it.
    """
    base, chosen = name, ""
    if ":" in name and not Path(name).is_file():
        base, _, chosen = name.rpartition(":")
    path = _HERE / f"{base}.toml" if base in shipped_recipes() else Path(base).expanduser()
    if not path.is_file():
        known = ", ".join(shipped_recipes())
        raise WorkingsError(f"There is no recipe {base!r}. Use {known}, or a TOML file's path.")
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        variants = _VARIANTS.validate_python(fields.pop("variants", {}))
        for variant in filter(None, chosen.split("+")):
            if variant not in variants:
                raise ValueError(f"no variant {variant!r}; it has {', '.join(variants) or 'none'}")
            fields = _merged(fields, variants[variant])
        label = f"{path.stem}:{chosen}".removesuffix(":")
        defaults = {"name": label, "frame": "frame.md", "variants": list(variants)}
        recipe = Recipe.model_validate(defaults | fields)
        _require_known_parts(recipe)
        return _with_templates(recipe, path.parent)
    except ValueError as error:
        reason = explain(error) if isinstance(error, ValidationError) else error
        raise WorkingsError(f"{path} is not a valid recipe: {reason}.") from None


def _require_known_parts(recipe: Recipe) -> None:
    if recipe.router not in ROUTERS:
        raise ValueError(f"no router {recipe.router!r}; use {', '.join(ROUTERS)}")
    for use in recipe.checks:
        if use.name not in CHECKS:
            raise ValueError(f"no check {use.name!r}; use {', '.join(CHECKS)}")


def _merged(fields: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    tables = (
        k for k in changes if isinstance(fields.get(k), dict) and isinstance(changes[k], dict)
    )
    return fields | changes | {key: _merged(fields[key], changes[key]) for key in tables}


def _with_templates(recipe: Recipe, beside: Path) -> Recipe:
    capabilities: dict[str, Any] = {
        name: capability.model_copy(update={"prompt": _template(capability.prompt, beside)})
        for name, capability in recipe.capabilities.items()
    }
    frame = _template(recipe.frame, beside)
    return recipe.model_copy(update={"capabilities": capabilities, "frame": frame})


def _template(name: str, beside: Path) -> str:
    """A template beside the recipe, or else a shipped one."""
    path = next((p for p in (beside / name, _HERE / "prompts" / name) if p.is_file()), None)
    if path is None:
        raise ValueError(f"no template {name!r} beside it")
    text = path.read_text(encoding="utf-8-sig")
    if len(text) > MAX_TEMPLATE_CHARS:
        raise ValueError(
            f"{name} is over {MAX_TEMPLATE_CHARS:,} characters; name files in it instead"
        )
    return text
