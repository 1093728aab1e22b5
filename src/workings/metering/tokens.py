"""One call's tokens, from the three ways in which providers report them."""

from dataclasses import astuple, dataclass
from typing import Self

from workings.metering.fields import Fields, count, fields


@dataclass(frozen=True)
class Tokens:
    """The first four do not overlap. `written_for_an_hour` is the dearer part of `written`."""

    input: int = 0
    cached: int = 0
    written: int = 0
    output: int = 0
    written_for_an_hour: int = 0

    @classmethod
    def from_anthropic(cls, usage: Fields) -> Self:
        return cls(
            count(usage, "input_tokens"),
            count(usage, "cache_read_input_tokens"),
            count(usage, "cache_creation_input_tokens"),
            count(usage, "output_tokens"),
            count(fields(usage, "cache_creation"), "ephemeral_1h_input_tokens"),
        )

    @classmethod
    def from_openai(cls, usage: Fields) -> Self:
        """Responses, Chat Completions and Codex all include the cache in their input."""
        flat = usage | fields(usage, "input_tokens_details")
        flat |= fields(usage, "prompt_tokens_details")
        whole = count(flat, "input_tokens", "prompt_tokens")
        cached = count(flat, "cached_tokens", "cached_input_tokens", "prompt_cache_hit_tokens")
        cached = min(cached, whole)
        written = min(count(flat, "cache_write_tokens", "cache_write_input_tokens"), whole - cached)
        # Some providers leave reasoning out of the output and show it only in the total.
        output = count(flat, "output_tokens", "completion_tokens")
        output = max(output, count(flat, "total_tokens") - whole)
        return cls(whole - cached - written, cached, written, output)

    def __bool__(self) -> bool:
        return any(astuple(self))

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def __or__(self, other: "Tokens") -> "Tokens":
        """Two reports of the same call, merged."""
        return Tokens(*map(max, astuple(self), astuple(other)))

    def __sub__(self, other: "Tokens") -> "Tokens":
        """What this has beyond the other."""
        return Tokens(*(max(a - b, 0) for a, b in zip(astuple(self), astuple(other), strict=True)))
