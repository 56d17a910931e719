"""Stand-ins of hosted models. Each refuses what its service is documented or reported to refuse, in its words.

Each calls the tool after a user's message, and says "Done." after a result.
"""

import json
import re

from pydantic import SecretStr

from tests.support.loopback import Service
from tests.support.scripted_model import violation

KEY = "sk-right"
THOUGHT = "Look it up."


class RefusedError(Exception):
    def __init__(self, message, status=400, code=None):
        self.status, self.error = status, {"message": message, "code": code}


class Hosted(Service):
    def __init__(self, tool="till__balance"):
        self.tool, self.requests, self.paths, self.refusals = tool, [], [], []

    def settings(self, model, **more):
        addresses = ["openai_base_url", "anthropic_base_url", "azure_endpoint", "gemini_base_url", "ollama_host"]
        keys = ["openai_api_key", "anthropic_api_key", "azure_api_key", "gemini_api_key"]
        return {"model": model, **dict.fromkeys(addresses, self.url), **dict.fromkeys(keys, SecretStr(KEY)), **more}

    def handle(self, http):
        request = http.body()
        self.requests.append(request)
        self.paths.append(http.path)
        try:
            if KEY not in (http.headers["x-api-key"] or http.headers["authorization"]):
                raise RefusedError("Incorrect API key provided", 401)
            events = self.answer(http.path, request)
        except RefusedError as refused:
            self.refusals.append(refused.error["message"])
            return http.json(self.wrap(refused.error), refused.status)
        http.begin(kind="text/event-stream")
        for event in events:
            http.event(event, event.get("type"))
        return None

    def wrap(self, error):
        return {"error": error}

    def complete(self, request, usage, thought=None, **call_fields):
        if fault := violation(request):
            raise RefusedError(fault)
        call = {"index": 0, "id": "1", "function": {"name": self.tool, "arguments": "{}"}, **call_fields}
        delta = {"content": thought, "tool_calls": [call]}
        if request["messages"][-1]["role"] == "tool":
            delta = {"content": "Done."}
        return [{"choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}], "usage": usage}]


class OpenAI(Hosted):
    """OpenAI, Azure with `root="/openai/v1"`, or a gateway with some of the routes. Only GPT-4 does not reason."""

    def __init__(self, tool="till__balance", root="", routes=("/chat/completions", "/responses"), is_verified=True):
        super().__init__(tool)
        self.routes, self.is_verified = [root + route for route in routes], is_verified
        self.failures = []

    def answer(self, path, request):
        if path not in self.routes:
            raise RefusedError("Resource not found", 404)
        reasons = not request["model"].startswith("gpt-4")
        if path.endswith("/responses"):
            self.check_options(request, reasons)
            self.check_input(request["input"])
            return self.respond(request, reasons)
        if reasons and request.get("tools"):
            raise RefusedError(
                f"Function tools with reasoning_effort are not supported for {request['model']} in "
                "/v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'."
            )
        return self.complete(request, {"prompt_tokens": 10, "completion_tokens": 5})

    def check_options(self, request, reasons):
        known = {"model", "input", "stream", "store", "include", "reasoning", "tools", "tool_choice", "text"}
        for name in request.keys() - known:
            raise RefusedError(f"Unknown parameter: '{name}'.")
        if any("name" not in tool for tool in request.get("tools", ())):
            raise RefusedError("Missing required parameter: 'tools[0].name'.")
        if any(tool.get("strict", True) for tool in request.get("tools", ())):
            raise RefusedError("Invalid schema for function: 'additionalProperties' is required to be false.")
        if not reasons and "include" in request:
            raise RefusedError("Encrypted content is not supported with this model.")
        if not self.is_verified and "reasoning" in request:
            raise RefusedError("Your organization must be verified to generate reasoning summaries.")

    def check_input(self, items):
        for item, following in zip(items, [*items[1:], {"role": "user"}], strict=True):
            if item["type"] == "reasoning" and item.get("encrypted_content") != "sealed":
                raise RefusedError("Item not found. Items are not persisted when `store` is set to false.", 404)
            if item["type"] == "reasoning" and following.get("role") == "user":
                raise RefusedError("Item of type 'reasoning' was provided without its required following item.")
        calls, outputs = (
            [item["call_id"] for item in items if item["type"] == kind]
            for kind in ("function_call", "function_call_output")
        )
        if calls != outputs:
            raise RefusedError("No tool output found for function call.")

    def respond(self, request, reasons):
        if self.failures:
            return [{"type": "response.failed", "response": {"status": "failed", "error": self.failures.pop()}}]
        events = []
        if reasons:
            item = {"type": "reasoning", "id": f"rs_{len(self.requests)}", "summary": [], "status": None}
            events.append(("output_item.added", {"output_index": 0, "item": item | {"encrypted_content": "sea"}}))
            if request.get("reasoning", {}).get("summary"):
                events.append(("reasoning_summary_text.delta", {"output_index": 0, "delta": THOUGHT}))
            events.append(("output_item.done", {"output_index": 0, "item": item | {"encrypted_content": "sealed"}}))
        if request["input"][-1]["type"] == "function_call_output":
            events.append(("output_text.delta", {"output_index": 1, "delta": "Done."}))
            events.append(("output_item.done", {"item": {"type": "message", "phase": "final_answer"}}))
        else:
            call = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": self.tool, "arguments": ""}
            events.append(("output_item.added", {"output_index": 1, "item": call}))
            events += [("function_call_arguments.delta", {"output_index": 1, "delta": piece}) for piece in "{}"]
            events.append(("output_item.done", {"output_index": 1, "item": call | {"arguments": "{}"}}))
        usage = {"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 800}, "output_tokens": 100}
        events.append(("completed", {"response": {"status": "completed", "usage": usage}}))
        return [{"type": f"response.{kind}", **fields} for kind, fields in events]


class Gemini(Hosted):
    def wrap(self, error):
        return [{"error": error}]

    def answer(self, path, request):
        if path != "/v1beta/openai/chat/completions":
            raise RefusedError("Not found", 404)
        for name in request.keys() - {"model", "messages", "stream", "stream_options", "tools", "extra_body"}:
            raise RefusedError(f'Invalid JSON payload received. Unknown name "{name}": Cannot find field.')
        signed = {"google": {"thought_signature": "signed"}}
        calls = [call for message in request["messages"] for call in message.get("tool_calls", ())]
        if any(call.get("extra_content") != signed for call in calls):
            raise RefusedError("Function call is missing a thought_signature in functionCall parts.")
        thought = f"<thought>{THOUGHT}</thought>" if "extra_body" in request else None
        usage = {"prompt_tokens": 1000, "completion_tokens": 10, "total_tokens": 1100}
        return self.complete(request, usage, thought, extra_content=signed)


class Anthropic(Hosted):
    """Like the newest models, it thinks unasked but shows nothing then, and signs its thinking with the tools."""

    def __init__(self, tool="till__balance", is_adaptive=True, max_tokens=128_000):
        super().__init__(tool)
        self.is_adaptive, self.max_tokens = is_adaptive, max_tokens

    def answer(self, path, request):
        signature = f"signed for {len(request.get('tools', ()))} tools"
        self.check(request, signature)
        blocks = []
        if self.is_adaptive:
            is_shown = request.get("thinking", {}).get("display") == "summarized"
            deltas = [{"type": "thinking_delta", "thinking": THOUGHT}] if is_shown else []
            deltas.append({"type": "signature_delta", "signature": signature})
            blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
        if "tool_result" in json.dumps(request["messages"][-1]):
            blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": "Done."}]))
        else:
            call = {"type": "tool_use", "id": "toolu_1", "name": self.tool, "input": {}}
            blocks.append((call, [{"type": "input_json_delta", "partial_json": "{}"}]))

        usage = {"input_tokens": 100, "cache_read_input_tokens": 700, "cache_creation_input_tokens": 200}
        lifetimes = {"ephemeral_5m_input_tokens": 200, "ephemeral_1h_input_tokens": 0}
        message = {"id": "1", "role": "assistant", "model": request["model"], "content": []}
        message["usage"] = usage | {"output_tokens": 1, "cache_creation": lifetimes}
        events = [{"type": "message_start", "message": message}]
        for index, (block, deltas) in enumerate(blocks):
            events.append({"type": "content_block_start", "index": index, "content_block": block})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        ending = {"delta": {"stop_reason": "end_turn"}, "usage": usage | {"output_tokens": 100}}
        return [*events, {"type": "message_delta", **ending}, {"type": "message_stop"}]

    def check(self, request, signature):
        if request["max_tokens"] > self.max_tokens:
            raise RefusedError(
                f"max_tokens: {request['max_tokens']} > {self.max_tokens}, "
                "which is the maximum allowed number of output tokens"
            )
        if "thinking" in request and not self.is_adaptive:
            raise RefusedError("adaptive thinking is not supported on this model")
        if json.dumps(request).count('"cache_control"') > 4:
            raise RefusedError("A maximum of 4 blocks with cache_control may be provided.")
        if set(re.findall(r"signed for \d+ tools", json.dumps(request))) - {signature}:
            raise RefusedError("messages.1.content.0: Invalid `signature` in `thinking` block")
        if any(tool["input_schema"]["type"] != "object" for tool in request.get("tools", ())):
            raise RefusedError("tools.0.custom.input_schema.type: Input should be 'object'")
