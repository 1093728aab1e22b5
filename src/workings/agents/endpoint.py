"""The model behind an agent that can use any: which API it speaks, and the proxy in front of it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self, get_args

from workings.agents.access import Access
from workings.agents.protocol import STOPPED, Call, Harness, Reply
from workings.core.budget import Usage
from workings.core.errors import WorkingsError
from workings.core.settings import AgentChoice
from workings.core.steps import Execution, Failure, Passing
from workings.metering import Proxy, Upstream
from workings.metering.reading import Api

_OPENAI = "https://api.openai.com/v1"
_PROVIDERS: dict[str, tuple[Api, str, str]] = {
    "anthropic": ("messages", "ANTHROPIC", "https://api.anthropic.com"),
    "openai": ("responses", "OPENAI", _OPENAI),
    "openai-chat": ("chat", "OPENAI", _OPENAI),
}
# Any other word before a colon is part of a server's own name for a model, as in `mistral:7b`.
_SERVERS = ("ollama", "vllm", "openrouter")
# An agent deals with an overflow or a rejected request itself, and at once.
_FINAL = (*get_args(Passing), "bad_key", "quota")


@dataclass(frozen=True)
class Endpoint:
    """`model` is the name that the provider knows. `variables` begins those that clients read."""

    api: Api
    model: str | None
    upstream: Upstream
    variables: str

    @classmethod
    def find(cls, choice: AgentChoice, model: str | None) -> Self | None:
        """None if the settings name neither a provider that the proxy knows nor an address."""
        provider, _, name = (model or "").partition(":")
        if provider in _PROVIDERS and name:
            model = name
        elif choice.base_url:
            provider, model = "openai-chat", name if provider in _SERVERS else model
        else:
            return None
        api, variables, url = _PROVIDERS[provider]
        upstream = Upstream.chosen(choice, variables, url)
        if not upstream.key and upstream.url == url:
            raise WorkingsError(f"The {choice.agent} agent has no key. Set {variables}_API_KEY.")
        return cls(api, model, upstream, variables)

    @classmethod
    def require(cls, choice: AgentChoice, model: str | None) -> Self:
        if model and (endpoint := cls.find(choice, model)):
            return endpoint
        raise WorkingsError(
            f"The {choice.agent} agent needs a model and its provider: --model anthropic:NAME, "
            "--model openai:NAME, or --model NAME with the --base-url of a server."
        )

    @property
    def priced(self) -> bool:
        return self.upstream.prices.knows(self.model)

    @contextmanager
    def opened(self, call: Call) -> Iterator["Line"]:
        line = Line(call.harness)
        guarded = replace(call, harness=line, model=self.model)
        with Access(self.upstream, None).opened(guarded, call.sandbox) as (sandbox, proxy):
            assert isinstance(proxy, Proxy)
            line.call, line.proxy = replace(guarded, sandbox=sandbox), proxy
            yield line


def models(choice: AgentChoice) -> list[str | None]:
    """Every model that a call may name."""
    return [choice.model, *filter(None, [choice.fallback_model])]


class Line:
    """A harness that also stops at the provider's first failure, which a CLI would retry.

    `call` is the call to give the agent, and `proxy` forwards nothing once it has stopped.
    """

    call: Call
    proxy: Proxy

    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self.answered = False

    def activity(self, text: str = "") -> None:
        self._harness.activity(text)

    def spend(self, usage: Usage, model: str | None = None) -> None:
        self.answered = True
        self._harness.spend(usage, model)

    def execute(self, command: Sequence[str]) -> Execution:
        return self._harness.execute(command)

    def stopped(self) -> bool:
        failure = self.proxy.failure
        return self._harness.stopped() or (failure is not None and failure.kind in _FINAL)

    def explained(self, reply: Reply) -> Reply:
        """The reply with the true cause of its failure. A CLI rewords it, or even hides it."""
        cause: Failure | None = self.proxy.failure
        if reply.failure and self._harness.stopped():
            cause = STOPPED
        return (
            replace(reply, failure=cause) if cause and (reply.failure or self.stopped()) else reply
        )
