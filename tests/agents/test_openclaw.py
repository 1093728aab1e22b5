"""The openclaw adapter, on a stand-in that prints what the real program has printed."""

import json

import pytest
from agents.stand_in import StandIn, kind, printing
from agents.trial import KEY

from workings import WorkingsError

SESSION = "11111111-1111-4111-8111-111111111111"
RESULT = json.dumps({"payloads": [{"text": "Hm"}, {"text": "Done."}], "meta": {}}, indent=2)


@pytest.fixture
def claw(tmp_path, monkeypatch):
    monkeypatch.setattr("workings.agents.openclaw.LINGER_SECONDS", 0.2)
    return StandIn("openclaw", tmp_path, monkeypatch, model="openai-chat:a/b:free")


@pytest.mark.parametrize(
    ("name", "text", "failure"),
    [
        ("basic", "All done.", None),
        ("local-resume", "again", None),
        ("401", "", "bad_key"),
        ("overflow", "", "overflow"),
        ("refused", "", "outage"),
        ("timeout", "", "outage"),
    ],
)
def test_a_capture_gives_its_outcome(claw, shared, name, text, failure):
    captured = json.loads((shared / f"agent-captures/openclaw-{name}.jsonl").read_text())
    reply = claw.work(printing("[noise] first", json.dumps(captured, indent=2), "[noise] last"))
    assert (reply.text, kind(reply)) == (text, failure)


def test_its_settings_name_only_the_proxy_and_hold_no_secret(claw):
    claw.work("env > env\n" + printing(RESULT))
    written = (claw.folder / ".openclaw/openclaw.json").read_text()
    settings = json.loads(written)
    (provider,) = settings["models"]["providers"].values()
    assert provider["baseUrl"].startswith("http://127.0.0.1:")
    assert settings["agents"]["defaults"]["model"] == {"primary": "workings/a/b:free"}
    assert (claw.folder / ".openclaw/prompt.md").read_text() == "Go on."
    assert KEY not in written + (claw.folder / "env").read_text()


def test_a_hang_after_the_result_is_accepted_and_is_not_free(claw):
    reply = claw.work(printing(RESULT) + "sleep 20; touch woke")
    assert (reply.text, reply.failure) == ("Done.", None)
    assert not (claw.folder / "woke").exists()
    assert claw.usage.cost_usd is None


def test_exit_0_without_a_result_is_no_success(claw):
    reply = claw.work("echo 'Node 24 is required' >&2")
    assert kind(reply) == "setup" and "Node 24 is required" in reply.failure.message


@pytest.mark.parametrize("lost", [False, True])
def test_a_session_is_continued_or_else_begun(claw, lost):
    refuse = f'case "$*" in *{SESSION}*) exit 1;; esac\n' * lost
    reply = claw.work(refuse + printing(RESULT), conversation=SESSION)
    assert (reply.failure, reply.conversation == SESSION) == (None, not lost)


def test_it_needs_a_model_and_its_provider(tmp_path, monkeypatch):
    with pytest.raises(WorkingsError, match="--model anthropic:NAME"):
        StandIn("openclaw", tmp_path, monkeypatch, model="llama3:8b")
