"""A small ACP agent for tests. Its first argument names a way of misbehaving, or is `plain`.

It notes all that it hears in heard.jsonl, and calls a model if it is given an address.
"""

import json
import os
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

WAY = sys.argv[1]
MODELS = {"id": "m", "category": "model", "currentValue": "small", "options": [{"value": "large"}]}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def hear():
    line = sys.stdin.readline() or sys.exit()
    with Path("heard.jsonl").open("a") as file:
        file.write(line)
    return json.loads(line)


def update(kind, **about):
    send(method="session/update", params={"update": {"sessionUpdate": kind, **about}})


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def call_model():
    """Like the real ones, it tries again and again."""
    body = json.dumps({"model": os.environ["OPENAI_MODEL"], "messages": []}).encode()
    key = {"authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, key)
    while True:
        try:
            return urllib.request.urlopen(request).read()
        except urllib.error.HTTPError:
            time.sleep(0.01)


def prompt():
    if "OPENAI_BASE_URL" in os.environ and WAY != "bypass":
        call_model()
    say("Let me look.")
    update("tool_call", toolCallId="1", title="ls data")
    options = [
        {"optionId": "allow", "kind": "reject_once"},
        {"optionId": "7", "kind": "allow_once"},
    ]
    send(id=3, method="session/request_permission", params={"options": options})
    send(id="b", method="fs/read_text_file", params={"path": "notes.txt"})
    for _ in range(2):
        if hear().get("method") == "session/cancel":
            return "cancelled"
    if WAY == "exit":
        sys.exit(0)
    if WAY == "deaf":
        time.sleep(600)
    if WAY in ("wait", "bypass"):
        say("waiting")
        update("tool_call", toolCallId="2", title="sleep")
        hear()
        return "cancelled"
    say("All ")
    say("done.")
    return "max_tokens" if WAY == "cut" else "end_turn"


def answer(method, params):
    if method == "initialize":
        able = {"loadSession": True}
        about = {"name": "Scripted", "version": "1.2.3"}
        version = 2 if WAY == "future" else 1
        return {"protocolVersion": version, "agentCapabilities": able, "agentInfo": about}
    if method == "session/load" and params["sessionId"] == "known":
        say("Replayed history.")
        return {}
    if method == "session/new":
        return {"sessionId": "known", "configOptions": [MODELS]}
    if method == "session/set_config_option" and params["value"] == "large":
        return {}
    return {"stopReason": prompt()} if method == "session/prompt" else None


print("A banner that is not JSON.", flush=True)
while True:
    asked = hear()
    if (result := answer(asked.get("method"), asked.get("params"))) is not None:
        send(id=asked["id"], result=result)
    elif "id" in asked and "method" in asked:
        send(id=asked["id"], error={"code": -32602, "message": "No such thing"})
