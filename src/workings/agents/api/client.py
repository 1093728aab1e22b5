"""One request to a model: streamed, counted, classified, and given up when the harness stops."""

import json
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from anyio.from_thread import BlockingPortal, start_blocking_portal
from pydantic_ai import exceptions
from pydantic_ai.direct import model_request_stream
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.usage import RequestUsage

from workings.agents.api.providers import direct, proxied, without_secrets
from workings.agents.api.tools import TOOLS
from workings.agents.endpoint import Endpoint
from workings.agents.protocol import STOPPED, WEEK_SECONDS, Call
from workings.agents.transcript import keep
from workings.core.settings import AgentChoice
from workings.core.steps import Failure, FailureKind
from workings.metering import Prices, Proxy, Tokens, classify

_POLL_SECONDS = 0.05
# The call that reaches a cap is paid for, so its last bytes are worth a moment's wait.
_GRACE_SECONDS = 0.5
_PROGRESS_SECONDS = 15
# Retries and the limit on silence are the engine's.
_SETTINGS = ModelSettings(max_retries=0, timeout=WEEK_SECONDS, cache=True)
_KINDS: dict[type[Exception], FailureKind] = {
    exceptions.ModelContextWindowExceededError: "overflow",
    exceptions.ModelQuotaExceededError: "quota",
    exceptions.ModelAuthenticationError: "bad_key",
    exceptions.ModelRateLimitError: "rate_limit",
    exceptions.ModelConnectionError: "outage",
    exceptions.ModelUnavailableError: "outage",
}


@dataclass(frozen=True)
class Client:
    """Where there is a `proxy`, it does the counting."""

    choice: AgentChoice
    call: Call
    model: Model
    proxy: Proxy | None
    portal: BlockingPortal

    def ask(
        self, messages: Sequence[ModelMessage], *, tools: bool = True
    ) -> ModelResponse | Failure:
        if self.call.harness.stopped():
            return STOPPED
        answer = self.portal.start_task_soon(self._stream, messages, tools)
        while not wait([answer], _POLL_SECONDS).done:
            if self.call.harness.stopped() and not wait([answer], _GRACE_SECONDS).done:
                answer.cancel()
                return STOPPED
        error = answer.exception()
        if error and self.call.harness.stopped():
            return STOPPED
        if self.proxy and self.proxy.failure:
            return self.proxy.failure
        return self._classify(error) if error else answer.result()

    async def _stream(self, messages: Sequence[ModelMessage], tools: bool) -> ModelResponse:
        offered = [
            ToolDefinition(name=name, description=tool.__doc__, parameters_json_schema=tool.shape())
            for name, tool in TOOLS.items()
            if tools
        ]
        async with model_request_stream(
            self.model,
            messages,
            model_settings=_SETTINGS,
            model_request_parameters=ModelRequestParameters(function_tools=offered),
            instrument=False,
        ) as stream:
            shown = time.monotonic()
            try:
                async for _ in stream:
                    self.call.harness.activity()
                    if time.monotonic() - shown > _PROGRESS_SECONDS:
                        shown = time.monotonic()
                        self.call.harness.activity("The model is still writing.")
            finally:
                answer = stream.get()
                self.log(type="answer", parts=[vars(part) for part in answer.parts])
                if not self.proxy:
                    self._count(answer.usage)
        return answer

    def log(self, **event: object) -> None:
        keep(self.call, self.proxy, json.dumps(event, default=str))

    def _count(self, usage: RequestUsage) -> None:
        cached, written = usage.cache_read_tokens, usage.cache_write_tokens
        fresh = max(usage.input_tokens - cached - written, 0)
        tokens = Tokens(fresh, cached, written, usage.output_tokens, usage.cache_write_1h_tokens)
        name = self.model.model_name
        self.call.harness.spend(
            Prices(self.choice.tariff, self.model.base_url).usage(tokens, name), name
        )

    def _classify(self, error: BaseException) -> Failure:
        body = getattr(error, "body", None)
        said = json.dumps(body, default=str) if isinstance(body, dict) else str(error)
        failure = classify(
            getattr(error, "status_code", None),
            without_secrets(self.choice, said or type(error).__name__),
            getattr(error, "retry_after", None),
        )
        known = [kind for category, kind in _KINDS.items() if isinstance(error, category)]
        if failure.kind == "crash" and known:
            return failure.model_copy(update={"kind": known[0]})
        return failure


@contextmanager
def connect(choice: AgentChoice, call: Call) -> Iterator[Client]:
    assert call.model
    with ExitStack() as stack:
        proxy = None
        if endpoint := Endpoint.find(choice, call.model):
            proxy = stack.enter_context(Proxy(endpoint.upstream, call.harness))
            model = proxied(endpoint, proxy.url, proxy.token)
        else:
            model = direct(choice, call.model)
        # An event loop on a thread of its own, since a notebook already runs one on this thread.
        portal = stack.enter_context(start_blocking_portal())
        stack.enter_context(portal.wrap_async_context_manager(model))
        yield Client(choice, call, model, proxy, portal)
