"""The conformance entries of the other adapters. The slow ones run under WORKINGS_TEST_SLOW=1."""

import os

from agents.trial import Adapter

_SERVER = {"model": "a/b:free", "base_url": "{url}/v1"}
_KEY = {"OPENAI_API_KEY": "{key}"}

API = Adapter("api", {"agent": "api", **_SERVER}, _KEY, modules=("pydantic_ai",))
OPENCODE = Adapter(
    "slow-opencode",
    {"agent": "acp", "agent_command": "opencode acp", **_SERVER},
    _KEY,
    programs=("opencode",),
    start_seconds=20,
)
OPENCLAW = Adapter(
    "slow-openclaw", {"agent": "openclaw", **_SERVER}, _KEY, ("openclaw",), start_seconds=60
)

ADAPTERS = [API, *([OPENCODE, OPENCLAW] if os.environ.get("WORKINGS_TEST_SLOW") else [])]
