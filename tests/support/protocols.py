"""A model server that speaks four protocols. It asks for one call, ends as it is told to, and then says "Done."."""

import json

from pydantic import SecretStr

from tests.support.loopback import Service

EXPLANATION = "I cannot help with that."


class Protocols(Service):
    def __init__(self, tool, ending=None):
        self.tool, self.ending, self.requests = tool, ending, []

    def settings(self, provider):
        addresses = dict.fromkeys(["openai_base_url", "anthropic_base_url", "ollama_host"], self.url)
        return {"model": f"{provider}:m", "anthropic_api_key": SecretStr("key"), **addresses}

    def handle(self, http):
        self.requests.append(http.body())
        speakers = {"chat": self.ollama, "messages": self.anthropic, "responses": self.responses}
        speak = speakers.get(http.path.partition("?")[0].rpartition("/")[2], self.completions)
        speak(http, is_call=len(self.requests) == 1)

    def completions(self, http, is_call):
        call = {"index": 0, "id": "1", "function": {"name": self.tool, "arguments": "{}"}}
        deltas = [{"role": "assistant", "tool_calls": [call]} if is_call else {"role": "assistant", "content": "Done."}]
        finish = self.ending or "stop"
        if self.ending == "refusal":
            deltas += [{"refusal": EXPLANATION[:8]}, {"refusal": EXPLANATION[8:]}]
            finish = "stop"
        http.begin(kind="text/event-stream")
        for delta in deltas:
            http.event({"choices": [{"index": 0, "delta": delta}]})
        http.event({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
        http.event({"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}})
        http.event("[DONE]")

    def responses(self, http, is_call):
        call = {"type": "function_call", "id": "fc_1", "call_id": "1", "name": self.tool, "arguments": "{}"}
        place = {"output_index": 1, "content_index": 0, "item_id": "msg_1"}
        usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
        response = {"id": "resp_1", "object": "response", "model": "m", "status": "completed", "output": []}
        response["usage"] = usage
        if is_call:
            events = [{"type": "response.output_item.added", "output_index": 0, "item": call}]
        else:
            events = [{"type": "response.output_text.delta", "delta": "Done.", **place}]
        if self.ending == "refusal":
            events.append({"type": "response.refusal.done", "refusal": EXPLANATION, **place})
        elif self.ending:
            response |= {"status": "incomplete", "incomplete_details": {"reason": self.ending}}
        events.append({"type": f"response.{response['status']}", "response": response})
        http.begin(kind="text/event-stream")
        for event in events:
            http.event(event, event["type"])

    def anthropic(self, http, is_call):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
        if is_call:
            block = {"type": "tool_use", "id": "toolu_1", "name": self.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps({})}
        ending = {"stop_reason": self.ending or "end_turn"}
        if self.ending == "refusal":
            ending["stop_details"] = {"type": "refusal", "explanation": EXPLANATION}
        usage = {"input_tokens": 10, "output_tokens": 5}
        http.begin(kind="text/event-stream")
        for name, fields in {
            "message_start": {"message": {"id": "1", "role": "assistant", "model": "m", "content": [], "usage": usage}},
            "content_block_start": {"index": 0, "content_block": block},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": ending, "usage": usage},
            "message_stop": {},
        }.items():
            http.event({"type": name, **fields}, name)

    def ollama(self, http, is_call):
        message = {"role": "assistant", "content": "Done."}
        if is_call:
            message |= {"content": "", "tool_calls": [{"function": {"name": self.tool, "arguments": {}}}]}
        ending = {"done": True, "done_reason": self.ending or "stop", "prompt_eval_count": 10, "eval_count": 5}
        http.json({"model": "m", "message": message, **ending})
