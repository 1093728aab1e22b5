"""The settings of OpenCode, and of OpenScience, which grew out of it and reads the same ones."""

import json
from collections.abc import Mapping
from pathlib import Path

from workings.agents.endpoint import Endpoint
from workings.agents.protocol import WEEK_SECONDS
from workings.metering import Proxy
from workings.sandbox import Sandbox
from workings.store.files import place, remove, vacate

PROVIDER = "workings"

_LIBRARIES = {
    "chat": "@ai-sdk/openai-compatible",
    "messages": "@ai-sdk/anthropic",
    "responses": "@ai-sdk/openai",
}
_OFF = (
    *("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE"),
    "PROJECT_CONFIG",  # The agent could otherwise leave itself plugins in the workspace.
)
_DENIED = ("question", "webfetch", "websearch", "codesearch")


def environment(
    prefix: str, settings: Mapping[str, object], denied: tuple[str, ...] = ()
) -> dict[str, str]:
    """Variables for a run that asks nothing and contacts only its model."""
    whole = {
        "agent": {"title": {"disable": True}},
        "permission": {"*": "allow", **dict.fromkeys((*_DENIED, *denied), "deny")},
        "snapshot": False,
        "lsp": False,
        "formatter": False,
        **settings,
    }
    return {
        f"{prefix}_CONFIG_CONTENT": json.dumps(whole),
        f"{prefix}_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS": str(WEEK_SECONDS * 1000),
        **{f"{prefix}_DISABLE_{name}": "1" for name in _OFF},
    }


def configured(sandbox: Sandbox, settings: Mapping[str, object]) -> Sandbox:
    """OpenCode's sandbox. Its own folders are emptied, since it loads plugins from them."""
    home, folder = Path(sandbox.env["HOME"]), ".config/opencode"
    for name in (folder, ".opencode"):
        remove(vacate(home, name))
    place(home, f"{folder}/.gitignore", "")
    env = environment("OPENCODE", {**settings, "share": "disabled"})
    # Where it can write that folder, it fetches packages into it at every start.
    return sandbox.plus(env=env, readable=[home / folder])


def through(endpoint: Endpoint, proxy: Proxy) -> dict[str, object]:
    """Settings whose only model is the one behind the proxy."""
    name = f"{PROVIDER}/{endpoint.model}"
    model = {"tool_call": True, "modalities": {"input": endpoint.inputs, "output": ["text"]}}
    url = f"{proxy.url}/v1" if endpoint.api == "messages" else proxy.url
    provider = {
        "npm": _LIBRARIES[endpoint.api],
        "options": {"baseURL": url, "apiKey": proxy.token, "timeout": False},
        "models": {endpoint.model: model},
    }
    return {
        "model": name,
        "small_model": name,
        "enabled_providers": [PROVIDER],
        "provider": {PROVIDER: provider},
    }
