"""A strict OpenAI-compatible server that plays a script.

Each reply is a list of parts: text, a `Call`, a `Pause`, a raw delta or chunk (a dict),
or a function of the last tool result.
"""

import json
import re
import threading
from dataclasses import dataclass, field

from tests.support.loopback import Service


class Call:
    def __init__(self, tool, raw=None, /, **arguments):
        self.name, self.text = tool, json.dumps(arguments) if raw is None else raw


@dataclass
class Pause:
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def wait(self):
        assert self.reached.wait(60)

    def release(self):
        self.released.set()


@dataclass
class Refusal:
    status: int
    message: str = "refused"
    code: str | None = None
    headers: dict = field(default_factory=lambda: {"retry_after_ms": 1})


@dataclass
class Finish:
    reason: str


def echo(result):
    return f"The tool said: {result}"


# A model passes the model check with these two replies.
PASSES_CHECK = (Call("desk__get_status"), "ready")
LOOK_UP = Call("orders__get_order_details", order_id="ORD-123456")
DEDUCT = Call("inventory__deduct_stock", product_id="A001", quantity=2)


class ScriptedModel(Service):
    def __init__(self):
        self.play()

    def play(self, *replies):
        self.replies = [reply if isinstance(reply, list) else [reply] for reply in replies]
        self.requests, self.keys, self.shapes = [], [], {}

    def answer(self, **shapes):
        """For a workflow, whose requests come in any order: by shape, a value, or a function of the last message."""
        self.shapes = shapes

    @property
    def offered(self):
        return [tool["function"]["name"] for tool in self.requests[-1].get("tools", [])]

    def reply_to(self, request):
        if self.shapes and (schema := request["messages"][0]["content"].partition("and nothing else: ")[2]):
            value = self.shapes[json.loads(schema)["title"]]
            value = value(request["messages"][-1]["content"]) if callable(value) else value
            return [{"content": value if isinstance(value, str) else json.dumps(value)}]
        return self.replies.pop(0) if self.replies else [Refusal(400, "the script has run out")]

    def handle(self, http):
        request = http.body()
        if http.path.endswith("/responses"):
            return http.json({"error": {"message": "Not Found"}}, 404)
        self.requests.append(request)
        self.keys.append(http.headers["authorization"].removeprefix("Bearer "))
        parts = self.reply_to(request)
        if fault := violation(request):
            parts = [Refusal(400, fault)]
        if isinstance(refusal := parts[0], Refusal):
            error = {"message": refusal.message, "code": refusal.code}
            return http.json({"error": error}, refusal.status, **refusal.headers)

        finish = parts[-1].reason if isinstance(parts[-1], Finish) else "stop"
        parts = [part for part in parts if not isinstance(part, Finish)]
        http.begin(kind="text/event-stream")
        for delta in self._deltas(parts, request):
            http.event(_chunk([]) | delta if "choices" in delta else _chunk([{"index": 0, "delta": delta}]))
        http.event(_chunk([{"index": 0, "delta": {}, "finish_reason": finish}]))
        http.event(_chunk([], usage={"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}))
        return http.event("[DONE]")

    def _deltas(self, parts, request):
        for index, part in enumerate(parts):
            if isinstance(part, Pause):
                part.reached.set()
                part.released.wait(120)
            elif isinstance(part, Call):
                yield {"tool_calls": [{"index": index, "id": f"call:{index}", "function": {"name": part.name}}]}
                for start in range(0, len(part.text), 20):
                    yield {"tool_calls": [{"index": index, "function": {"arguments": part.text[start : start + 20]}}]}
            elif isinstance(part, dict):
                yield part
            else:
                text = part(request["messages"][-1]["content"]) if callable(part) else part
                yield from ({"content": word} for word in re.findall(r"\s*\S+|\s+", text))


def _chunk(choices, **more):
    return {"id": "scripted", "object": "chat.completion.chunk", "model": "scripted", "choices": choices, **more}


def violation(request):
    """What the strictest providers refuse."""
    messages, owed = request["messages"], []
    if any(message["role"] == "system" for message in messages[1:]):
        return "a system message must come first"
    for tool in request.get("tools", []):
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", tool["function"]["name"]):
            return "bad tool name"
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in owed or not message["content"] or not isinstance(message["content"], str):
                return "a result must be text that follows its call"
            owed.remove(message["tool_call_id"])
        elif owed:
            return "a call has no result"
        else:
            owed = [call["id"] for call in message.get("tool_calls", [])]
            if not all(re.fullmatch(r"[A-Za-z0-9]{9}", call_id) for call_id in owed):
                return "bad call id"
    return "a call has no result" if owed else None
