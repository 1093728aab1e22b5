"""Reading an agent's reply: its typed result, and whatever rides beside it."""

import json
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import JsonValue, ValidationError

from workings.core.asides import Answer, Answering, Choice, Choosing
from workings.core.demands import is_good
from workings.core.record import explain
from workings.core.result import Known, Result
from workings.core.text import printable

_OBJECTS_TRIED = 200
R = TypeVar("R", bound=Result)


@dataclass
class Reading:
    """What has been made of a reply and its repairs so far.

    `owed` are the findings that it has to answer, and `changed` tells whether a file has changed.
    """

    kind: type[Result] | None = None
    known: Callable[[], Known] = field(default=lambda: Known(""))
    owed: Collection[str] = ()
    changed: Callable[[], bool] = bool
    result: JsonValue = None
    choice: Choice | None = None
    answers: dict[str, Answer] = field(default_factory=dict)

    def read(self, text: str) -> None:
        """Keeps the usable parts. Raises ValueError with what is still missing."""
        if chosen := aside(text, Choosing):
            self.choice = chosen.next
        if self.owed and (said := aside(text, Answering)):
            changed = self.changed()
            good = {a.id.strip().upper(): a for a in said.answers if is_good(a, changed=changed)}
            self.answers |= {name: answer for name, answer in good.items() if name in self.owed}
        if self.kind:
            try:
                result = parse_reply(text, self.kind).settle(self.known())
                self.result = result.model_dump(mode="json")
            except ValueError:
                if self.result is None:
                    raise
        if left := [name for name in self.owed if name not in self.answers]:
            raise ValueError(
                f"`answers` must have {', '.join(left)}, each explained in a sentence. "
                "A fix has to change a file"
            )


def aside(text: str, kind: type[R]) -> R | None:
    with suppress(ValueError):
        return parse_reply(text, kind)
    return None


def parse_reply(text: str, kind: type[R]) -> R:
    """The last JSON object in a reply that fits, whatever prose or fences surround it."""
    decoder, start = json.JSONDecoder(strict=False), text.find("{")
    found: R | None = None
    problems: list[tuple[int, str]] = [(0, "it holds no JSON object")]
    for _ in range(_OBJECTS_TRIED):
        if start < 0:
            break
        end = start + 1
        try:
            value, end = decoder.raw_decode(text, start)
            clean = printable(json.dumps(value, ensure_ascii=False))
            found = kind.model_validate_json(clean, extra="ignore")
        except ValidationError as error:
            problems.append((end - start, explain(error)))
        except json.JSONDecodeError as error:
            problems.append((error.pos - start, f"its JSON is broken or cut off: {error}"))
            end = max(end, error.pos)
        except RecursionError:
            raise ValueError("its JSON is nested too deeply") from None
        start = text.find("{", end)
    if found is None:
        raise ValueError(max(problems)[1])  # The longest attempt is the one that was meant.
    return found
