"""Who a connection is to its server: the configuration's secrets, and a user's own values and tokens."""

import asyncio
import time
from collections.abc import AsyncGenerator
from typing import Any

import httpx
from pydantic import BaseModel

from glassdesk.core.concurrency import Signal, uninterrupted
from glassdesk.core.tools import NotSent
from glassdesk.store import identities
from glassdesk.store.db.database import Database
from glassdesk.toolbox.config import launch
from glassdesk.toolbox.config.secrets import secrets_of
from glassdesk.toolbox.config.server_config import ServerConfig
from glassdesk.toolbox.mcp import oauth
from glassdesk.toolbox.mcp.errors import Refused
from glassdesk.toolbox.mcp.scrubbing import scrubbed

# A replica that dies while it renews a token holds the others up for this long.
CLAIM_SECONDS = oauth.PROVIDER_SECONDS + 5


class Credentials(BaseModel, frozen=True):
    # What they were given for. If an admin points the server elsewhere, they are not sent there.
    place: list[str] = []
    values: dict[str, str] = {}
    grant: oauth.OAuthGrant | None = None
    # While one process renews the grant.
    claimed_until: float = 0


class Identity(httpx.Auth):
    def __init__(self, db: Database, server: str, config: ServerConfig, user_id: str | None = None) -> None:
        """Without a user it is Glassdesk's own, and nothing is stored."""
        self.server, self.config = server, config
        self.credentials = Credentials()
        self.changes = Signal()  # a person has given or withdrawn credentials
        self._db, self._user_id = db, user_id
        self._place = [config.origin, config.command or "", *config.args]
        self._secrets = secrets_of(config)
        self._renewing = asyncio.Lock()

    @property
    def is_personal(self) -> bool:
        return bool(self.credentials.values or (self.credentials.grant and not self.is_the_apps))

    @property
    def is_the_apps(self) -> bool:
        return self.config.oauth is not None and self.config.oauth.grant == "client_credentials"

    @property
    def lacks_values(self) -> bool:
        return not self.config.inputs.keys() <= self.credentials.values.keys()

    def filled(self) -> ServerConfig:
        if self.lacks_values:
            raise Refused(401)
        config = launch.filled(self.config, self.credentials.values)
        self._secrets = self._secrets | secrets_of(config)  # a new set, since threads read it
        return config

    def scrub(self, text: str) -> str:
        return scrubbed(text, self.secrets)

    @property
    def secrets(self) -> list[str]:
        secrets = [*self._secrets, *self.credentials.values.values()]
        if grant := self.credentials.grant:
            secrets += [grant.tokens.access_token, grant.tokens.refresh_token or "", grant.client.client_secret or ""]
        return secrets

    async def load(self) -> str | None:
        """Returns them as they are stored, if they are."""
        if not self._user_id or self.is_the_apps:
            return None
        sealed = await self._db.run(identities.get, self.server, self._user_id)
        stored = Credentials.model_validate(self._db.vault.open(sealed)) if sealed else Credentials()
        self.credentials = stored if stored.place == self._place else Credentials()
        return sealed

    async def keep(self, **changes: Any) -> None:
        self.credentials = self.credentials.model_copy(update=changes | {"place": self._place, "claimed_until": 0})
        if self._user_id and self.is_personal:
            sealed = self._db.vault.seal(self.credentials.model_dump(mode="json"))
            await self._db.run(identities.put, self.server, self._user_id, sealed)
        elif self._user_id:
            await self._db.run(identities.remove, self.server, self._user_id)

    async def async_auth_flow(self, request: httpx.Request) -> AsyncGenerator[httpx.Request, httpx.Response]:
        """A request that got 401 did not run, so it can be sent once more with a new token."""
        grant = self.credentials.grant
        if grant and grant.is_due and grant.tokens.refresh_token:
            grant = await uninterrupted(self._renew(grant))
        response = yield _with_token(request, grant)
        if response.status_code == 401 and (grant or self.is_the_apps):
            refused = Refused(401, response.headers.get("www-authenticate", ""))
            if grant := await uninterrupted(self._renew(grant, refused)):
                yield _with_token(request, grant)

    async def _renew(self, stale: oauth.OAuthGrant | None, refused: Refused | None = None) -> oauth.OAuthGrant | None:
        """Once, however many calls need it: a provider may revoke everything if a refresh token is used twice."""
        async with self._renewing:
            while True:
                sealed = await self.load()  # another process may have renewed it
                if (current := self.credentials.grant) and (not stale or current.tokens != stale.tokens):
                    return current
                if not (sealed and current) or await self._claim(sealed):
                    break
                await asyncio.sleep(0.1)
            if self.is_the_apps and refused:
                config = self.filled()
                assert config.oauth
                await self.keep(grant=await oauth.for_app(config.url or "", config.oauth, refused))
            elif current:
                try:
                    await self.keep(grant=await oauth.renewed(current))
                except NotSent:
                    await self.keep()  # without the claim
                    if refused:  # until then, the token that we have may do
                        raise
            return self.credentials.grant

    async def _claim(self, sealed: str) -> bool:
        if self.credentials.claimed_until > time.time():
            return False
        claimed = self.credentials.model_dump(mode="json") | {"claimed_until": time.time() + CLAIM_SECONDS}
        return await self._db.run(
            identities.swap, self.server, self._user_id or "", sealed, self._db.vault.seal(claimed)
        )


def _with_token(request: httpx.Request, grant: oauth.OAuthGrant | None) -> httpx.Request:
    if grant:
        request.headers["Authorization"] = f"Bearer {grant.tokens.access_token}"
    return request
