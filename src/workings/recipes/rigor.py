"""The rigor dial: adding a level's critics to any recipe. It never changes who holds a gate."""

from workings.core.errors import WorkingsError
from workings.core.recipe import Capability, CheckUse, Recipe
from workings.core.settings import Settings
from workings.recipes.loading import HERE, load_recipe, read_fields


def recipe_for(settings: Settings) -> Recipe:
    """The recipe as a run with these settings freezes it."""
    recipe = load_recipe(settings.recipe, settings.host)
    table, level = read_fields(HERE / "critics" / "rigor.toml"), settings.rigor or recipe.rigor
    wanted = dict.fromkeys(table["levels"][level], True) | settings.critics
    if wanted.get("second") and not _has_second_model(settings):
        wanted["second"] = False
    uses = {name: CheckUse(name=name, **fields) for name, fields in table["checks"].items()}
    uses = {name: use for name, use in uses.items() if wanted.get(name, name == "reviewer")}
    gated = recipe.final_gate or any(each.gate for each in recipe.capabilities.values())
    changes = {
        "rigor": level,
        "light": wanted.get("light", False),
        "crux": uses.get("crux"),
        "reviewers": tuple(uses[n] for n in ("panel", "reviewer", "second") if n in uses and gated),
        "capabilities": {
            name: each.checking([uses[n] for n in _critics_of(recipe, each) if n in uses])
            for name, each in recipe.capabilities.items()
        },
    }
    recipe = recipe.model_copy(update=changes)
    # A recipe may have a capability of its own in a critic's place.
    asked = {use.asks for use in recipe.checks} - recipe.capabilities.keys()
    voices = {n: Capability(**each) for n, each in table["capabilities"].items() if n in asked}
    return recipe.model_copy(update={"capabilities": recipe.capabilities | voices})


def _critics_of(recipe: Recipe, capability: Capability) -> list[str]:
    attacked = capability.attacked or not {"experiment", "analysis"}.isdisjoint(capability.mends)
    after = capability.next[:1]
    prepares = any(recipe.capabilities[name].gives("hypotheses") for name in after)
    return [name for name, due in {"adversary": attacked, "ideation": prepares}.items() if due]


def _has_second_model(settings: Settings) -> bool:
    second, first = settings.roles.get("second"), settings.choice("reviewer")
    if second is None and settings.critics.get("second"):
        raise WorkingsError(
            "A second model is not configured. Add [roles.second] to workings.toml."
        )
    identity = {"agent", "model", "agent_command", "base_url"}
    if second and second.model_dump(include=identity) == first.model_dump(include=identity):
        raise WorkingsError("[roles.second] names the reviewer's own model. Choose another.")
    return second is not None
