"""Getting an answer from an agent: waiting out outages, and repairing structured replies."""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from typing import get_args

from pydantic import JsonValue, ValidationError

from workings.agents import Agent, Call, Reply
from workings.core.budget import Usage, format_duration
from workings.core.events import CallFailed
from workings.core.reasoning import without_reasoning
from workings.core.record import Record, explain
from workings.core.result import Result
from workings.core.steps import Failure, Passing, Permanent
from workings.core.text import clip, printable
from workings.engine.harness import StepHarness

PROVIDER_FAILURES = (*get_args(Permanent), *get_args(Passing))
MAX_REPLY_CHARS = 100_000
REPAIRS = 2
# How an agent begins a reply to say that it lacks the judgement asked for.
DECLINED = "inconclusive:"
# Each stall has already cost a whole idle timeout.
_STALLS = 2
_OBJECTS_TRIED = 200


def ask(agent: Agent, call: Call, harness: StepHarness, fallback: str | None) -> Reply:
    """One reply. If it fails with a provider's failure, waiting and the fallback did not help."""
    reply = _persist(agent, call, harness)
    if fallback and reply.failure and reply.failure.kind in get_args(Passing):
        harness.run.watcher.notice(f"Trying the fallback model, {fallback}.")
        reply = _persist(agent, replace(call, model=fallback, conversation=None), harness)
    return reply


def _persist(agent: Agent, call: Call, harness: StepHarness) -> Reply:
    run = harness.run
    waited, stalls, started_afresh = 0.0, 0, False
    while True:
        tokens = run.state.usage.tokens
        reply = _attempt(agent, call, harness)
        failure = reply.failure
        if failure and failure.kind == "overflow" and call.conversation and not started_afresh:
            call, started_afresh = replace(call, conversation=None), True
            continue
        if failure is None or failure.kind not in PROVIDER_FAILURES:
            return reply
        run.record(CallFailed(step=harness.step.index, failure=failure, model=call.model))
        stalls += failure.kind == "stall"
        if run.state.usage.tokens > tokens and waited:
            waited = 1.0  # Work was done since the last failure, so this is a new outage.
        patience = min(run.state.settings.patience - waited, harness.seconds_left)
        pause = max(min(waited + 1, patience), failure.retry_after or 0, 1)
        if failure.kind in get_args(Permanent) or stalls == _STALLS or pause > patience:
            return reply
        run.watcher.notice(f"{failure.message}. Trying again in {format_duration(pause)}.")
        wake = time.monotonic() + pause
        while time.monotonic() < wake and not run.halted:
            time.sleep(0.05)
        if harness.cut_short() and not run.halted:
            return reply
        waited += pause
        call = replace(call, conversation=reply.conversation or call.conversation)


def _attempt(agent: Agent, call: Call, harness: StepHarness) -> Reply:
    if cut := harness.cut_short():
        return Reply(failure=cut, conversation=call.conversation)
    harness.begin_call()
    if agent.metering == "none":
        harness.spend(Usage(cost_usd=None))
    reply = agent.work(call)
    failure = reply.failure and (harness.why_stopped() or reply.failure)
    if failure:
        failure = failure.model_copy(update={"message": clip(printable(failure.message), 2000)})
    text = without_reasoning(printable(reply.text)).strip()
    return Reply(clip(text, MAX_REPLY_CHARS), failure, reply.conversation)


def ask_for(
    parse: Callable[[str], Record],
    agent: Agent,
    call: Call,
    harness: StepHarness,
    fallback: str | None,
) -> tuple[Reply, JsonValue]:
    """A reply and its validated content. Each repair quotes what was wrong."""
    prompt = call.prompt
    for _ in range(1 + REPAIRS):
        reply = ask(agent, call, harness, fallback)
        if reply.failure:
            return reply, None
        try:
            return reply, parse(reply.text).model_dump(mode="json")
        except ValueError as error:
            problem = clip(str(error), 600)
        if reply.text.lower().startswith(DECLINED):
            reason = clip(reply.text[len(DECLINED) :].strip(), 600)
            return replace(reply, failure=Failure(kind="declined", message=reason)), None
        repair = (
            f"\n## Your last reply could not be used\n\nIt was:\n\n{clip(reply.text, 800)}\n\n"
            f"The error: {problem}\n\nMend only that, and send the JSON object again.\n"
        )
        call = replace(call, prompt=prompt + repair, conversation=reply.conversation)
    message = f"the reply was unusable after {REPAIRS} repairs: {problem}"
    return replace(reply, failure=Failure(kind="invalid", message=message)), None


def parse_reply(text: str, kind: type[Result]) -> Result:
    """The last JSON object in a reply that fits, whatever prose or fences surround it."""
    decoder, start = json.JSONDecoder(strict=False), text.find("{")
    found: Result | None = None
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
