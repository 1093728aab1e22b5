"""How a CLI reaches its model: by a key that the proxy holds, or by the user's own sign-in."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from workings.agents.protocol import Call
from workings.core.errors import WorkingsError
from workings.core.settings import AgentChoice
from workings.metering import Proxy, Upstream
from workings.sandbox import Sandbox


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
        return cls(upstream, sign_in.absolute())

    @contextmanager
    def opened(self, call: Call, sandbox: Sandbox) -> Iterator[tuple[Sandbox, Proxy | None]]:
        """The sandbox with the sign-in in its usual place, or else a running proxy."""
        if self.sign_in:
            mounts = {**sandbox.mounts, self.sign_in: self.sign_in.resolve()}
            yield replace(sandbox, mounts=mounts), None
            return
        passed = sandbox.env.get("no_proxy") or sandbox.env.get("NO_PROXY")
        direct = ",".join(filter(None, ("127.0.0.1", passed)))
        with Proxy(self.upstream, call.harness) as proxy:
            yield sandbox.plus(env={"no_proxy": direct, "NO_PROXY": direct}), proxy
