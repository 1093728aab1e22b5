"""A scripted model for the shipped `study` recipe: all that the conformance suite knows of it."""

import json

from agents.trial import ANALYSE, DONE, WRITE
from model_server import Say, turns

from workings.recipes import load_recipe

SETTINGS = {"recipe": "study", "rigor": "fast"}
# By the kind of result that a capability asks for.
REPLIES = {
    "goals": {"goals": [{"id": "G1", "statement": "Give the mean.", "quote": "the mean mass"}]},
    "plan": {"summary": "Average the mass.", "steps": ["Compute the mean."]},
}


def asked(request, recipe):
    """The name of the capability that a request is for, and the capability."""
    prompt = request.prompt
    named = [item for item in recipe.capabilities.items() if item[1].objective in prompt]
    return min(named, key=lambda item: prompt.index(item[1].objective))


class Study:
    """Its first structured reply is unusable. Its first free step does the whole study."""

    def __init__(self, *more_work):
        self.repairs = []
        self._recipe = load_recipe(SETTINGS["recipe"])
        self._work = turns(ANALYSE, WRITE, *more_work, DONE)
        self._first = {}

    def __call__(self, request):
        name, capability = asked(request, self._recipe)
        is_first = self._first.setdefault(bool(capability.result), name) == name
        if not capability.result:
            return self._work(request) if is_first else DONE
        if "could not be used" in request.prompt:
            self.repairs.append(request.prompt)
        elif is_first:
            return Say('{"cut": "o')
        reply = json.dumps(REPLIES[capability.result])
        return Say(f"<think>A private doubt.</think>{reply}")
