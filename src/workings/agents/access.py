"""How a CLI reaches its model: by a key that the proxy holds, or by the user's own sign-in."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from workings.agents.protocol import Call
from workings.agents.sign_in import lent
from workings.core.errors import WorkingsError
from workings.core.settings import AgentChoice
from workings.metering import Proxy, Upstream
from workings.sandbox import Sandbox

ANTHROPIC_URL = "https://api.anthropic.com"
OPENAI_URL = "https://api.openai.com/v1"
TOKEN_VARIABLE = "WORKINGS_MODEL_TOKEN"


def reaching_loopback(sandbox: Sandbox) -> Sandbox:
    """The sandbox, in which a company's proxy does not stand between a CLI and ours."""
    passed = sandbox.env.get("no_proxy") or sandbox.env.get("NO_PROXY")
    direct = ",".join(filter(None, ("127.0.0.1", passed)))
    return sandbox.plus(env={"no_proxy": direct, "NO_PROXY": direct})


@dataclass(frozen=True)
class Access:
    """With a `sign_in`, which is the CLI's own file, there is no proxy."""

    upstream: Upstream
    sign_in: Path | None

    @classmethod
    def find(cls, choice: AgentChoice, upstream: Upstream, sign_in: Path, remedy: str) -> Self:
        # A server that the settings name may need no key, and must never get the sign-in.
        if upstream.key or choice.base_url:
            return cls(upstream, None)
        if not sign_in.is_file():
            raise WorkingsError(
                f"The {choice.agent} agent has no API key, and no sign-in at {sign_in}. {remedy}"
            )
        if not os.access(sign_in.parent, os.W_OK):
            raise WorkingsError(
                f"{sign_in.parent} is read-only, so the sign-in there could not be refreshed. "
                "Make it writable, or use an API key."
            )
        return cls(upstream, sign_in.absolute())

    @contextmanager
    def opened(self, call: Call, sandbox: Sandbox) -> Iterator[tuple[Sandbox, Proxy | Path]]:
        """The sandbox for one call, with a running proxy or the sign-in as it is seen inside."""
        if self.sign_in is None:
            with Proxy(self.upstream, call.harness) as proxy:
                yield reaching_loopback(sandbox), proxy
        elif sandbox.confined:
            with lent(self.sign_in) as copy:
                yield replace(sandbox, mounts={**sandbox.mounts, copy.parent: copy.parent}), copy
        else:
            yield sandbox, self.sign_in
