"""Serves each request in the language of its browser."""

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from glassdesk.core.i18n import choose_language, using_language


class Language:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        language = None
        if scope["type"] != "lifespan":
            language = choose_language(Headers(scope=scope).get("accept-language", ""))
        with using_language(language):
            await self._app(scope, receive, send)
