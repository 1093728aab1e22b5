"""The agents that take any model, through their real programs, on Messages and Responses."""

import pytest
from agents.more_adapters import ADAPTERS, API
from agents.trial import ANALYSE, DONE, KEY, WRITE, Trial, tokens
from model_server import ModelServer, turns

APIS = {"anthropic": "messages", "openai": "responses"}
CASES = [
    pytest.param(adapter, provider, id=f"{adapter.name}-{provider}")
    for adapter in ADAPTERS
    for provider in (["anthropic"] if adapter is API else APIS)
]


@pytest.mark.parametrize(("adapter", "provider"), CASES)
def test_a_provider_is_reached_by_its_own_api_and_key(tmp_path, adapter, provider):
    script = turns(ANALYSE, WRITE, DONE)
    with ModelServer(script) as server, Trial(adapter, server, tmp_path) as trial:
        trial.env[f"{provider.upper()}_API_KEY"] = trial.env.pop("OPENAI_API_KEY")
        code, status = trial.run(model=f"{provider}:some-model")

    assert (code, tokens(status)) == (0, server.usage)
    asked = {(one.api, one.model, one.key) for one in server.requests}
    assert asked == {(APIS[provider], "some-model", KEY)}
    assert trial.files_holding(KEY) == []
