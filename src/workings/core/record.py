"""The base of every value that is stored or printed as JSON."""

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


class Record(BaseModel):
    """An immutable value. A field added to a stored record needs a default."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def explain(error: ValidationError, most: int = 5) -> str:
    """The first few reasons for a rejection, each with the place it applies to."""
    reasons, problems = [], error.errors()
    # A list whose items were rejected is also called too short, which would mislead.
    above = {each["loc"][:depth] for each in problems for depth in range(len(each["loc"]))}
    problems = [p for p in problems if p["type"] != "too_short" or p["loc"] not in above]
    for problem in problems[:most]:
        place = ".".join(str(part) for part in problem["loc"])
        reason = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            reason = "no such field"
        reasons.append(f"{place}: {reason}" if place else reason)
    return "; ".join(reasons)
