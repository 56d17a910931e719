"""Gets the OAuth token with which Glassdesk signs in to a mail server, such as Exchange Online."""

import time
from dataclasses import dataclass, field

import httpx
from pydantic import BaseModel, ValidationError

from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.tools import NotSent

PROVIDER_SECONDS = 20
# A token is not used in the last seconds of its life.
EARLY_SECONDS = 60


class _Reply(BaseModel):
    access_token: str = ""
    expires_in: float = 0
    error: str = ""
    error_description: str = ""


@dataclass
class AccessToken:
    """This keeps one token of the client credentials grant, so that a mail merge does not ask for thousands."""

    settings: Settings
    _value: str = field(default="", repr=False)
    _good_until: float = 0

    async def get(self) -> str:
        if time.time() >= self._good_until:
            reply = await self._fetch()
            self._value = reply.access_token
            self._good_until = time.time() + reply.expires_in - EARLY_SECONDS
        return self._value

    def forget(self) -> None:
        self._good_until = 0

    async def _fetch(self) -> _Reply:
        settings = self.settings
        assert settings.smtp_token_url
        assert settings.smtp_client_secret
        form = {
            "grant_type": "client_credentials",
            "client_id": settings.smtp_client_id,
            "client_secret": settings.smtp_client_secret.get_secret_value(),
            "scope": settings.smtp_scope,
        }
        try:
            async with httpx.AsyncClient(timeout=PROVIDER_SECONDS) as http:
                response = await http.post(settings.smtp_token_url, data=form)
        except httpx.HTTPError as error:
            raise _failure(str(error) or type(error).__name__) from None
        try:
            reply = _Reply.model_validate_json(response.content)
        except ValidationError:
            reply = _Reply()
        if not reply.access_token:
            raise _failure(reply.error_description or reply.error or f"HTTP {response.status_code}")
        return reply


def _failure(cause: str) -> NotSent:
    return NotSent(_("Glassdesk got no token for the mail server (%(cause)s)", cause=cause.splitlines()[0][:300]))
