import multiprocessing.forkserver

import pytest
from bench.checkouts import Farm, write
from model_server import ModelServer

from workings.bench.executors import PRELOADED, PRELOADED_FOR_MODELS

# At this price each answer of the scripted model, with its 50 output tokens, costs one dollar.
DOLLAR_A_CALL = "[tariff]\ninput = 0\noutput = 20000\n"


@pytest.fixture(scope="session")
def workers():
    """A process has one fork server, so it imports at the start what any test's grid needs."""
    multiprocessing.set_forkserver_preload([*PRELOADED, *PRELOADED_FOR_MODELS])
    multiprocessing.forkserver.ensure_running()


@pytest.fixture
def farm(tmp_path, monkeypatch, has_sandbox, workers):
    monkeypatch.chdir(tmp_path)
    return Farm(tmp_path, confined=has_sandbox)


@pytest.fixture
def judge(tmp_path):
    """A scripted model as judge. `flags` choose it, for one draw."""
    with ModelServer() as server:
        settings = f'model = "umpire"\nbase_url = "{server.serve()}/v1"\n{DOLLAR_A_CALL}'
        file = write(tmp_path, {"judge.toml": settings}) / "judge.toml"
        server.flags = ["--judge", file, "--draws", 1, "--max-judge-cost", 20]
        yield server


@pytest.fixture
def model(tmp_path):
    """A scripted model behind the api agent. `flags` choose it."""
    with ModelServer() as server:
        file = write(tmp_path, {"model.toml": DOLLAR_A_CALL}) / "model.toml"
        agent = ["--agent", "api", "--model", "hand", "--base-url", f"{server.serve()}/v1"]
        server.flags = [*agent, "--config", file]
        yield server
