"""Every way of running an agent that the conformance suite covers."""

from agents import more_adapters
from agents.trial import Adapter

_OPENAI = {"OPENAI_API_KEY": "{key}", "OPENAI_BASE_URL": "{url}/v1"}

CLAUDE = Adapter(
    "claude",
    settings={"agent": "claude"},
    env={"ANTHROPIC_API_KEY": "{key}", "ANTHROPIC_BASE_URL": "{url}"},
    programs=("claude",),
)
# Codex gives a model that it does not know plain tools, and its default model one that runs code.
CODEX = Adapter("codex", {"agent": "codex", "model": "a/b:free"}, _OPENAI, ("codex",))
CODEX_CODE_MODE = Adapter("codex-code-mode", {"agent": "codex"}, _OPENAI, ("codex",))

ADAPTERS = [CLAUDE, CODEX, CODEX_CODE_MODE, *more_adapters.ADAPTERS]
