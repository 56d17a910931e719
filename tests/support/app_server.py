"""An MCP server with an app, and a tool of each visibility."""

from tests.support.raw_server import RawServer, text, tool

URI = "ui://shop/board"
PASSWORD = "hunter2-Zq81-secret"


def serve_app(raw, html="<p>Board</p>", **domains):
    content = {"uri": URI, "mimeType": "text/html;profile=mcp-app", "text": html, "_meta": {"ui": {"csp": domains}}}
    raw.replies["resources/read"] = {"contents": [content]}


def show_app(raw, **domains):
    """Gives a plain raw server's tool `read` an app."""
    raw.replies["tools/list"]["tools"][0]["_meta"] = {"ui": {"resourceUri": URI}}
    serve_app(raw, **domains)


class AppServer(RawServer):
    def __init__(self):
        super().__init__()
        greeting = self.replies["initialize"] | {"capabilities": {"tools": {}, "resources": {}}}

        def initialize(params):
            self.client_capabilities = params["capabilities"]
            return greeting

        self.replies["initialize"] = initialize
        self.replies["resources/list"] = {"resources": [{"uri": URI, "name": "board"}]}
        self.replies["tools/list"] = {
            "tools": [
                tool("show", _meta={"ui": {"resourceUri": URI}}),
                tool("refresh", _meta={"ui": {"visibility": ["app"]}}),
                tool("export", _meta={"ui": {"visibility": ["model"]}}),
                tool("set_price", reads=False),
            ]
        }
        self.replies["tools/call"] = text("One item.") | {"structuredContent": {"item": "Lamp", "password": PASSWORD}}
        serve_app(self)

    @property
    def called(self):
        return [name for name, _authorization in self.calls]
