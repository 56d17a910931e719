"""Translates between Chat Completions, in which the rest of the code thinks, and OpenAI's Responses protocol.

So both protocols share the fast path of `completions.py`, where the SDK would make an object of every token.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from glassdesk.inference.dialect import Body
from glassdesk.inference.reasoning import ITEMS, PHASE, SUMMARY

Event = dict[str, Any]
Chunk = dict[str, Any]

_REASONING_KEYS = ("type", "id", "summary", "content", "encrypted_content")


def as_responses_request(chat: Body) -> Body:
    """Words a Chat Completions request for Responses."""
    request = {
        "model": chat["model"],
        "stream": True,
        "reasoning": {"summary": "auto"},
        # The provider stores nothing, so it must hand the reasoning over for us to send back.
        "include": ["reasoning.encrypted_content"],
        "input": [item for message in chat["messages"] for item in _items_of(message)],
    }
    if "tools" in chat:
        # Tools are strict by default here, which would make every argument required.
        request["tools"] = [{"type": "function", "strict": False, **tool["function"]} for tool in chat["tools"]]
    if "tool_choice" in chat:
        request["tool_choice"] = chat["tool_choice"]
    if "response_format" in chat:
        request["text"] = {"format": {"type": "json_schema", "strict": False, **chat["response_format"]["json_schema"]}}
    return request


def _items_of(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    content = message.get("content")
    if message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": content}
    elif message["role"] == "assistant":
        yield from _items_of_reply(message)
    elif isinstance(content, list):
        yield {"type": "message", "role": message["role"], "content": list(map(_as_input_part, content))}
    else:
        yield {"type": "message", "role": message["role"], "content": content}


def _items_of_reply(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield from message.get(ITEMS, ())
    if message.get("content"):
        text = {"type": "output_text", "text": message["content"], "annotations": []}
        item = {"type": "message", "role": "assistant", "content": [text]}
        if PHASE in message:
            item["phase"] = message[PHASE]
        yield item
    for call in message.get("tool_calls", ()):
        yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def _as_input_part(part: dict[str, Any]) -> dict[str, Any]:
    if part["type"] == "image_url":
        return {"type": "input_image", "image_url": part["image_url"]["url"], "detail": "auto"}
    return {"type": "input_text", "text": part["text"]}


@dataclass
class ResponseReader:
    """A reader turns the events of one response into the chunks of a chat completion."""

    _calls: dict[object, dict[str, Any]] = field(default_factory=dict)

    def read(self, events: list[Event]) -> list[Chunk]:
        chunks = [chunk for event in events for chunk in self._chunks_of(event)]
        if events and not chunks:
            return [_chunk_with({})]  # this shows that the model is not silent
        return chunks

    def _chunks_of(self, event: Event) -> Iterator[Chunk]:
        match event.get("type"):
            case "response.output_text.delta":
                yield _chunk_with({"content": event["delta"]})
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                yield _chunk_with({SUMMARY: event["delta"]})
            case "response.reasoning_summary_part.done":
                yield _chunk_with({SUMMARY: "\n\n"})
            case "response.refusal.done":
                yield _chunk_with({"refusal": event["refusal"]})
            case "response.output_item.added" | "response.output_item.done" if event["item"]["type"] == "function_call":
                self._calls[_place_of(event)] = event["item"]
            case "response.function_call_arguments.delta":
                call = self._calls[_place_of(event)]
                call["arguments"] = (call.get("arguments") or "") + event["delta"]
            case "response.output_item.done":
                yield _chunk_with(_replay_of(event["item"]))
            case "response.completed" | "response.incomplete":
                yield self._last_chunk_of(event["response"])
            case "response.failed" | "error" | None:
                yield {"error": _error_in(event)}

    def _last_chunk_of(self, response: dict[str, Any]) -> Chunk:
        calls = []
        for index, call in enumerate(self._calls.values()):
            function = {"name": call["name"], "arguments": call.get("arguments")}
            calls.append({"index": index, "id": call.get("call_id"), "function": function})
        ending = "stop"
        if response.get("status") == "incomplete":
            reason = (response.get("incomplete_details") or {}).get("reason")
            ending = "content_filter" if reason == "content_filter" else "length"
        chunk: Chunk = {"choices": [{"index": 0, "delta": {"tool_calls": calls}, "finish_reason": ending}]}
        usage = response.get("usage")
        if usage:
            chunk["usage"] = {
                "prompt_tokens": usage.get("input_tokens"),
                "prompt_tokens_details": usage.get("input_tokens_details"),
                "completion_tokens": usage.get("output_tokens"),
                "total_tokens": usage.get("total_tokens"),
            }
        return chunk


def _place_of(event: Event) -> object:
    """Tells which item an event is about. llama.cpp gives no index, and only the call's id."""
    if "output_index" in event:
        return event["output_index"]
    return event.get("item_id") or event["item"]["call_id"]


def _error_in(event: Event) -> object:
    """Returns the error alone, since a failed response also repeats the tools and the instructions."""
    if "response" in event:
        return event["response"].get("error") or {"message": "response.failed"}
    return event.get("error") or event


def _replay_of(item: dict[str, Any]) -> dict[str, Any]:
    """Returns what must be sent back of a finished item. Reasoning that is only an id would be refused as unknown."""
    if item["type"] == "reasoning" and (item.get("encrypted_content") or item.get("content")):
        return {ITEMS: [{key: item[key] for key in _REASONING_KEYS if item.get(key) is not None}]}
    return {PHASE: item.get("phase")}


def _chunk_with(delta: dict[str, Any]) -> Chunk:
    return {"choices": [{"index": 0, "delta": delta}]}
