"""Gives the runtime to the routes of a whole protocol, such as the chat, MCP or A2A.

They stand above `wiring.py` and use many services at once. Any other route asks for a service by its type.
"""

from typing import Annotated

from fastapi import Depends, Request

from glassdesk.runtime.runtime import Runtime


async def _runtime_of(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


CurrentRuntime = Annotated[Runtime, Depends(_runtime_of)]
