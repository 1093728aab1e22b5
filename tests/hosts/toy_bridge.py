"""A host of the tests' own. It asks the model once, and runs the answer as Python."""

import json
import urllib.error
import urllib.request


def describe(request):
    return {
        "version": "1",
        "capabilities": ["work", "native"],
        "apis": ["chat"],
        "artifacts": {"paper.md": "report/report.md", "results/**/*": "outputs/"},
    }


def ask(request):
    model = request["model"]
    body = {"model": model["name"], "messages": [{"role": "user", "content": request["prompt"]}]}
    headers = {"authorization": f"Bearer {model['key']}"}
    call = urllib.request.Request(
        f"{model['url']}/chat/completions", json.dumps(body).encode(), headers
    )
    try:
        with urllib.request.urlopen(call) as answer:
            return json.load(answer)["choices"][0]["message"]["content"]
    except urllib.error.HTTPError:
        return None


def invoke(request):
    names = {"request": request, "ask": ask, "reply": "Done."}
    exec(ask(request) or "", names)
    return {"text": names["reply"]}
