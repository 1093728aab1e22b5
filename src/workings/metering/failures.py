"""What a provider's error means for a run."""

import re
import time
from collections.abc import Mapping

from workings.core.steps import Failure, FailureKind
from workings.core.text import clip, printable
from workings.core.waits import seconds_asked
from workings.metering.fields import fields, parse

_MAX_READ = 20_000

# Words come before the status where providers disagree on it: spent credit is 400, 402, 403 or
# 429, and an overflow is 400, 413 or 500.
_TELLING: dict[FailureKind, str] = {
    "quota": r"insufficient.(quota|credit|balance|funds)|credit balance|billing.(error|hard)"
    r"|(?<!not your )usage.limit|spend(ing)? limit|hit your \w* ?limit|out of credits"
    r"|quota exceeded\. check",
    "overflow": r"context.(length|window|size|overflow)|prompt.(is )?too.long|input is too long"
    r"|maximum number of tokens allowed|maximum model length|request_too_large",
    "bad_key": r"(invalid|incorrect).(x-)?api.key|api key (is )?not valid|authentication_err",
}
_BY_STATUS: dict[int, FailureKind] = {
    **dict.fromkeys((401, 403), "bad_key"),
    **dict.fromkeys((*range(300, 400), 404, 405, 407, 410, 501), "setup"),
    **dict.fromkeys((408, 409), "outage"),
    402: "quota",
    413: "overflow",
    429: "rate_limit",
}
_HINTS: dict[FailureKind, str] = {
    "setup": r"model.not.found|(invalid|unknown|unsupported) model|not a valid model"
    r"|model.{0,120}not (exist|supported|found)|not support tools",
    "rate_limit": r"rate.limit|too many requests",
    "bad_key": r"unauthorized|not logged in|/login|(sign|log) in again|refresh token",
    "outage": r"overloaded|high demand|at capacity|(server|api)_error|unavailable|timed out"
    r"|connection (refused|failed|error|reset)|stream disconnected|error sending request"
    r"|discovery failed",
}


def classify(status: int | None, said: str, retry_after: float | None = None) -> Failure:
    """`said` is an error's body, or an agent's words for it. What is not recognised is a crash."""
    said = clip(said, _MAX_READ)
    kind = _match(_TELLING, said) or _BY_STATUS.get(status or 0)
    kind = kind or ("outage" if (status or 0) >= 500 else _match(_HINTS, said)) or "crash"
    body = parse(said)
    sentence = fields(body, "error").get("message") or body.get("message") or body.get("error")
    message = clip(" ".join(printable(str(sentence or said)).split()), 600)
    if status and str(status) not in message:
        message = f"HTTP {status}: {message}".removesuffix(": ")
    return Failure(kind=kind, message=message, retry_after=retry_after)


def _match(patterns: Mapping[FailureKind, str], said: str) -> FailureKind | None:
    return next((kind for kind, words in patterns.items() if re.search(words, said, re.I)), None)


def retry_after(header: str | None) -> float | None:
    return seconds_asked(header or "", time.time())
