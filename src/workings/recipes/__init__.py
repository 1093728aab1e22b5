"""The shipped recipes, prompts and skills, and resolving them for a run."""

from workings.recipes.loading import load_recipe, shipped_recipes
from workings.recipes.rigor import recipe_for
from workings.recipes.skills import select_skills

__all__ = ["load_recipe", "recipe_for", "select_skills", "shipped_recipes"]
