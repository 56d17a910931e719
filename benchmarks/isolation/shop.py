"""An MCP server whose results are as large as it is asked for, over HTTP or, run as a module, over stdio."""

import json
import sys
from functools import lru_cache

from tests.support.raw_server import Cut, Error, RawServer, text, tool

# Of one row of `orders`, as JSON.
ROW_BYTES = 100
PAGE_ROWS = 2000

_LINE = {"type": "object", "properties": {"sku": {"type": "string"}, "quantity": {"type": "integer"}}}
_ORDER = {"type": "object", "properties": {"to": {}, "lines": {"type": "array", "items": _LINE, "uniqueItems": True}}}
_ROW = {"type": "object", "properties": {"id": {"type": "integer"}, "total": {"type": "number"}}, "required": ["id"]}
_ROWS = {"type": "object", "properties": {"orders": {"type": "array", "items": _ROW}}}
_WRITES = ["place", "ruled", "limited", "mocked", "write_file", "git_add", "git_commit"]
_READS = ["export", "cached", "broken", "look", "git_diff_staged", "read_text_file"]
TOOLS = [
    *(tool(name, reads=False, inputSchema=_ORDER) for name in _WRITES),
    *(tool(name, inputSchema=_ORDER) for name in _READS),
    tool("typed", outputSchema=_ROWS),
    tool("paged", inputSchema={"type": "object", "properties": {"offset": {"type": "integer"}}}),
]


def orders(size):
    return [
        {"id": n, "customer": f"Customer {n % 977}", "day": "2026-11-05", "total": n + 0.25, "password": f"pw{n}x"}
        for n in range(size // ROW_BYTES)
    ]


@lru_cache(1)
def export(form, size):
    """Returns about `size` bytes, with secrets all through them."""
    if form == "json":
        return json.dumps({"orders": orders(size)})
    if form == "csv":
        rows = orders(size * 5 // 2)
        return "\n".join([",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)])
    line = "Order {id} of {day} came to ${total}, and its buyer then wrote to us. DB_PASSWORD={password} was in it."
    return "\n".join(line.format(**row) for row in orders(size))


def answer(params):
    name, arguments = params["name"], params.get("arguments") or {}
    if name == "typed":
        return {"content": [], "structuredContent": {"orders": orders(arguments["size"])}}
    if name == "paged":
        numbers = range(arguments["rows"])[arguments.get("offset", 0) :][:PAGE_ROWS]
        return text(json.dumps([{"id": n, "total": n + 0.25} for n in numbers]))
    if name == "broken":
        return Cut()
    if "size" not in arguments:
        return text("done")
    result = text(export(arguments["form"], arguments["size"]))
    if arguments.get("as_event"):
        reply = {"jsonrpc": "2.0", "id": params["_meta"]["progressToken"], "result": result}
        return Cut(f"event: message\ndata: {json.dumps(reply)}\n\n")
    return result


class Shop(RawServer):
    def __init__(self):
        super().__init__()
        self.replies |= {"tools/list": {"tools": TOOLS}, "tools/call": answer}


def serve_on_stdio():
    replies = Shop().replies
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            reply = replies.get(request["method"], Error(-32601))
            reply = reply(request["params"]) if callable(reply) else reply
            outcome = {"error": vars(reply)} if isinstance(reply, Error) else {"result": reply}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)


if __name__ == "__main__":
    serve_on_stdio()
