"""What the servers of all shapes share: products with a name and a cost, a ledger, and a way to refuse."""

import json

from glassdesk.toolbox.mcp.listing import as_tool
from glassdesk.toolbox.results import of_tool
from tests.support.raw_server import RawServer, text

TEXT = {"type": "string"}
NUMBER = {"type": "number"}
INTEGER = {"type": "integer"}
OPEN = {"type": "object"}


def fields(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def list_of(items):
    return {"type": "array", "items": items}


def as_json(value):
    return text(json.dumps(value))


def error(words):
    return text(words) | {"isError": True}


class Shape(RawServer):
    """A subclass lists `reads` and `writes` with their schemas, and has a method for each.

    `arguments(id, cost)` gives the call of `write` that sets a cost. A product in `locked` is refused.
    """

    has_hints = True
    ids = ("101", "102", "103", "104", "105")

    def __init__(self):
        super().__init__()
        self.products = {
            id: {"name": f"Cable reel {number}", "cost": 10.5 + number, "version": 0}
            for number, id in enumerate(self.ids, start=1)
        }
        self.ledger = []  # the id and the cost of each write that took effect
        self.locked = set()
        self.replies["tools/list"] = {"tools": self.definitions()}
        self.replies["tools/call"] = lambda params: self.answer(params["name"], params.get("arguments", {}))

    def definitions(self):
        listed = []
        for name, schema in (self.reads | self.writes).items():
            hints = {"readOnlyHint": name in self.reads, "openWorldHint": False} if self.has_hints else {}
            listed.append({"name": name, "inputSchema": schema, "annotations": hints})
        return listed

    def tools(self):
        return {each["name"]: as_tool("shape", each) for each in self.definitions()}

    def answer(self, name, arguments):
        return getattr(self, name.replace("-", "_"))(**arguments)

    async def read(self, name, arguments):
        """Answers without a connection, with the text that the toolbox would give."""
        result = of_tool(self.answer(name, arguments), None, lambda words: words)
        return None if result.is_error else result.text

    def store(self, id, cost):
        """Sets a product's cost, and says whether that was allowed."""
        if id not in self.products or id in self.locked:
            return False
        self.edit(id, float(cost))
        self.ledger.append((id, float(cost)))
        return True

    def edit(self, id, cost):
        """Changes a product as a colleague would, outside Glassdesk."""
        self.products[id]["cost"] = cost
        self.products[id]["version"] += 1

    def costs(self):
        return [product["cost"] for product in self.products.values()]
