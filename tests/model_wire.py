"""The three wire formats of the scripted model: reading a request, and writing an answer."""

import json
from dataclasses import dataclass

# Every answer's tokens, as Workings reports them. On Messages, WRITTEN of INPUT go to the cache.
INPUT, CACHED, OUTPUT, WRITTEN = 1200, 400, 50, 200

_APIS = {"/messages": "messages", "/responses": "responses", "/chat/completions": "chat"}
_SHELLS = ("Bash", "bash", "exec_command", "shell", "exec", "execute")


@dataclass(frozen=True)
class Say:
    text: str
    usage: bool = True


@dataclass(frozen=True)
class Tool:
    """A call of a tool by name. Text in place of arguments calls a free-form tool."""

    name: str
    arguments: dict | str
    usage: bool = True


@dataclass(frozen=True)
class Shell:
    command: str
    usage: bool = True


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    body: dict
    time: float

    @property
    def api(self):
        path = self.path.partition("?")[0]
        return next((api for end, api in _APIS.items() if path.endswith(end)), None)

    @property
    def model(self):
        return self.body.get("model")

    @property
    def key(self):
        bearer = self.headers.get("authorization", "").removeprefix("Bearer ")
        return self.headers.get("x-api-key") or bearer

    @property
    def tools(self):
        """The parameters of each tool that is offered as a function, by name."""
        offered = [tool.get("function", tool) for tool in self.body.get("tools") or ()]
        return {t.get("name"): t.get("input_schema") or t.get("parameters") or {} for t in offered}

    @property
    def code_mode(self):
        """Codex offers its newer models one tool, which runs JavaScript that calls the others."""
        return any(item.get("type") == "additional_tools" for item in self._items)

    @property
    def history(self):
        """The conversation as (who, text), where who is user, assistant or tool."""
        said = []
        for item in self._items:
            content = item.get("content")
            blocks = content if isinstance(content, list) else []
            if results := [block for block in blocks if block.get("type") == "tool_result"]:
                said += [("tool", _text(block.get("content"))) for block in results]
            elif item.get("type", "").endswith("_call_output"):
                said.append(("tool", _text(item["output"])))
            elif item.get("role") in ("user", "assistant", "tool"):
                said.append((item["role"], _text(content)))
        return said

    @property
    def prompt(self):
        """The user's latest message."""
        return next((text for who, text in reversed(self.history) if who == "user"), "")

    @property
    def results(self):
        """What tools have returned since that message."""
        results = []
        for who, text in self.history:
            results = [] if who == "user" else results + [text] * (who == "tool")
        return results

    @property
    def _items(self):
        items = self.body.get("messages") or self.body.get("input") or []
        return [{"role": "user", "content": items}] if isinstance(items, str) else items


def _text(content):
    if isinstance(content, list):
        return "\n".join(block.get("text", "") for block in content)
    return content or ""


def _as_tool(request, shell):
    # Codex goes back to the model after 10 seconds unless it is asked to wait longer.
    waiting = {"cmd": shell.command, "yield_time_ms": 30_000}
    if request.code_mode:
        code = f"text((await tools.exec_command({json.dumps(waiting)})).output)"
        return Tool("exec", '// @exec: {"yield_time_ms": 60000}\n' + code, shell.usage)
    name = next((name for name in _SHELLS if name in request.tools), None)
    if name is None:
        return Say("No shell was offered.", shell.usage)
    arguments = waiting if name == "exec_command" else {"command": shell.command}
    if "description" in request.tools[name].get("required", ()):
        arguments["description"] = "A scripted command"
    return Tool(name, arguments, shell.usage)


def render(request, answer, name):
    """The pieces of a response: its events, or its one body."""
    answer = _as_tool(request, answer) if isinstance(answer, Shell) else answer
    write = {"messages": _messages, "responses": _responses, "chat": _chat}[request.api]
    whole, events = write(request, answer, name)
    if not request.body.get("stream"):
        return [json.dumps(whole)]
    if request.api == "chat":
        return [*(f"data: {json.dumps(event)}\n\n" for event in events), "data: [DONE]\n\n"]
    return [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events]


def _messages(request, answer, name):
    if isinstance(answer, Say):
        block, stop = {"type": "text", "text": answer.text}, "end_turn"
        empty, delta = block | {"text": ""}, {"type": "text_delta", "text": answer.text}
    else:
        block = {"type": "tool_use", "id": f"toolu_{name}", "name": answer.name}
        block, empty, stop = block | {"input": answer.arguments}, block | {"input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(answer.arguments)}
    read = {
        "input_tokens": INPUT - WRITTEN,
        "cache_read_input_tokens": CACHED,
        "cache_creation_input_tokens": WRITTEN,
    }

    def usage(**counts):
        return {"usage": counts} if answer.usage else {}

    message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": request.model}
    opening = message | {"content": [], "stop_reason": None} | usage(**read, output_tokens=1)
    whole = message | {"content": [block], "stop_reason": stop}
    return whole | usage(**read, output_tokens=OUTPUT), [
        {"type": "message_start", "message": opening},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}} | usage(output_tokens=OUTPUT),
        {"type": "message_stop"},
    ]


def _responses(request, answer, name):
    item = {"id": f"item_{name}", "status": "completed"}
    if isinstance(answer, Say):
        part = {"type": "output_text", "text": answer.text, "annotations": []}
        item |= {"type": "message", "role": "assistant", "content": [part]}
        empty, kind, delta = {"content": []}, "output_text", answer.text
    elif isinstance(answer.arguments, str):
        empty, kind, delta = {"input": ""}, "custom_tool_call_input", answer.arguments
        item |= {"type": "custom_tool_call", "call_id": name, "name": answer.name, "input": delta}
    else:
        empty, kind = {"arguments": ""}, "function_call_arguments"
        delta = json.dumps(answer.arguments)
        item |= {"type": "function_call", "call_id": name, "name": answer.name, "arguments": delta}
    usage = {
        "input_tokens": INPUT + CACHED,
        "input_tokens_details": {"cached_tokens": CACHED},
        "output_tokens": OUTPUT,
        "output_tokens_details": {"reasoning_tokens": 10},
        "total_tokens": INPUT + CACHED + OUTPUT,
    }
    response = {"id": f"resp_{name}", "object": "response", "created_at": 1, "model": request.model}
    whole = response | {"status": "completed", "output": [item]}
    whole |= {"usage": usage} if answer.usage else {}
    place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
    return whole, [
        {
            "type": "response.created",
            "response": response | {"status": "in_progress", "output": []},
        },
        {"type": "response.output_item.added", "output_index": 0, "item": item | empty},
        {"type": f"response.{kind}.delta", "delta": delta} | place,
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]


def _chat(request, answer, name):
    if isinstance(answer, Say):
        said, finish = {"content": answer.text}, "stop"
    else:
        function = {"name": answer.name, "arguments": json.dumps(answer.arguments)}
        call = {"index": 0, "id": f"call_{name}", "type": "function", "function": function}
        said, finish = {"tool_calls": [call]}, "tool_calls"
    counts = {
        "prompt_tokens": INPUT + CACHED,
        "prompt_tokens_details": {"cached_tokens": CACHED},
        "completion_tokens": OUTPUT,
        "total_tokens": INPUT + CACHED + OUTPUT,
    }
    usage = {"usage": counts} if answer.usage else {}
    head = {"id": f"chatcmpl-{name}", "created": 1, "model": request.model}
    chunk = head | {"object": "chat.completion.chunk"}
    events = [
        chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}
        for delta, reason in (({"role": "assistant"}, None), (said, None), ({}, finish))
    ]
    if usage and (request.body.get("stream_options") or {}).get("include_usage"):
        events.append(chunk | {"choices": []} | usage)
    choice = {"index": 0, "message": {"role": "assistant"} | said, "finish_reason": finish}
    return head | {"object": "chat.completion", "choices": [choice]} | usage, events
