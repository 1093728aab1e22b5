"""Every way of running an agent that the conformance suite covers."""

import os

from agents.trial import DOLLAR_A_CALL, Adapter

_KEY = {"OPENAI_API_KEY": "{key}"}
_OPENAI = {**_KEY, "OPENAI_BASE_URL": "{url}/v1"}
_SERVER = {"model": "a/b:free", "base_url": "{url}/v1"}

CLAUDE = Adapter(
    "claude",
    settings={"agent": "claude"},
    env={"ANTHROPIC_API_KEY": "{key}", "ANTHROPIC_BASE_URL": "{url}"},
    programs=("claude",),
)
# Codex gives its default model one tool that runs code, and a model it does not know plain ones.
CODEX = Adapter("codex", {"agent": "codex"}, _OPENAI, ("codex",))
CODEX_PLAIN = Adapter("codex-plain", {"agent": "codex", "model": "a/b:free"}, _OPENAI, ("codex",))
_REVIEWER = {"reviewer": {"agent": "claude", "tariff": DOLLAR_A_CALL}}
MIXED = Adapter(
    "plain-codex-reviewed-by-claude",
    CODEX_PLAIN.settings | {"roles": _REVIEWER},
    CODEX.env | CLAUDE.env,
    ("codex", "claude"),
)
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

SLOW = [OPENCODE, OPENCLAW] if os.environ.get("WORKINGS_TEST_SLOW") else []
ADAPTERS = [CLAUDE, CODEX, API, *SLOW]
