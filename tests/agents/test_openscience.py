"""The openscience adapter, on a stand-in that prints what the real program has printed."""

import json
import shlex
import sys

import pytest
from agents.stand_in import StandIn, kind, printing
from agents.trial import KEY
from model_server import OUTAGE, ModelServer, turns

from workings.core.budget import Usage
from workings.core.settings import Tariff

TEXT = {"type": "text", "sessionID": "ses_1", "part": {"text": "Done."}}
DONE = {"type": "done", "sessionID": "ses_1", "status": "completed"}


@pytest.fixture
def science(tmp_path, monkeypatch):
    monkeypatch.setattr("workings.agents.stream.LINGER_SECONDS", 0.2)
    tariff = Tariff(input=3, output=15, cached=0.3)
    return StandIn("openscience", tmp_path, monkeypatch, model="openai-chat:m", tariff=tariff)


@pytest.fixture
def capture(shared):
    return lambda name: (shared / f"agent-captures/{name}.jsonl").read_text()


def test_a_captured_turn_gives_its_text_session_and_usage(science, capture):
    reply = science.work(printing(capture("openscience-basic")))
    assert (reply.text, reply.failure) == ("All done.", None)
    assert reply.conversation.startswith("ses_")
    assert science.tally.lines == ["bash: run", "All done."]
    each = Usage(input_tokens=600, cached_tokens=400, output_tokens=50, cost_usd=0.00267)
    assert science.tally.spent == [each, each]


@pytest.mark.parametrize(
    ("name", "failure"),
    [
        ("openscience-401", "bad_key"),
        ("opencode-overflow", "overflow"),
        ("opencode-denied", "crash"),
    ],
)
def test_a_captured_failure_is_classified_whatever_the_exit_status(science, capture, name, failure):
    assert kind(science.work(printing(capture(name)))) == failure


@pytest.mark.parametrize(("status", "failure"), [("completed", None), ("rejected", "crash")])
def test_the_closing_event_decides_and_a_hang_after_it_is_ended(science, status, failure):
    child = TEXT | {"sessionID": "ses_2", "parentID": "ses_1", "part": {"text": "A child's."}}
    reply = science.work(printing(TEXT, child, DONE | {"status": status}) + "sleep 20; touch woke")
    assert (reply.text, kind(reply)) == ("Done.", failure)
    assert not (science.folder / "woke").exists()


def test_it_works_in_the_workspace_through_the_proxy_alone(science):
    keep = (
        'cat > prompt; echo "$@" > flags; env > env; echo "$OPENSCIENCE_CONFIG_CONTENT" > config\n'
    )
    science.work(keep + printing(DONE))
    settings = json.loads((science.folder / "config").read_text())
    assert (settings["model"], settings["enabled_providers"]) == ("workings/m", ["workings"])
    assert settings["permission"]["remote_compute"] == "deny"
    own = json.loads((science.folder / ".config/openscience/openscience.json").read_text())
    assert own == {"sandbox": {"enabled": False}}
    assert "--workspace project" in (science.folder / "flags").read_text()
    assert (science.folder / "prompt").read_text() == "Go on."
    assert KEY not in (science.folder / "env").read_text()


@pytest.mark.parametrize("lost", [False, True])
def test_a_session_is_continued_or_else_begun(science, lost):
    refuse = 'case "$*" in *--session*) exit 1;; esac\n' * lost
    reply = science.work(
        refuse + 'echo "$@" > flags\n' + printing(TEXT, DONE), conversation="ses_1"
    )
    assert reply.failure is None
    assert ("--session ses_1" in (science.folder / "flags").read_text()) == (not lost)


def test_a_release_without_the_flags_is_explained(science):
    reply = science.work("echo 'Unknown arguments: auto-approve, workspace' >&2; exit 1")
    assert kind(reply) == "setup" and "workspace" in reply.failure.message


RETRY_FOR_EVER = """
import json, os, time, urllib.request as web
given = json.loads(os.environ["OPENSCIENCE_CONFIG_CONTENT"])["provider"]["workings"]["options"]
key = {"authorization": "Bearer " + given["apiKey"]}
while True:
    try:
        web.urlopen(web.Request(given["baseURL"] + "/chat/completions", b'{"model": "m"}', key))
    except OSError:
        time.sleep(0.01)
"""


def test_it_is_ended_at_the_providers_first_failure(tmp_path, monkeypatch):
    with ModelServer(turns(OUTAGE)) as server:
        cli = StandIn("openscience", tmp_path, monkeypatch, model="m", base_url=server.serve())
        (tmp_path / "retry.py").write_text(RETRY_FOR_EVER)
        reply = cli.work(f"exec {shlex.quote(sys.executable)} -I -S retry.py")
    assert (kind(reply), len(server.requests)) == ("outage", 1)
