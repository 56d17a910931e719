"""Holds the credentials that a connection presents: the configuration's secrets, and a user's own values and tokens."""

import asyncio
import time
from collections.abc import AsyncGenerator
from typing import Any

import httpx
from pydantic import BaseModel

from glassdesk.core.concurrency import Signal, run_uninterrupted
from glassdesk.core.tools import NotSent
from glassdesk.store import identities
from glassdesk.store.db.database import Database
from glassdesk.toolbox.config import launch
from glassdesk.toolbox.config.secrets import secrets_of
from glassdesk.toolbox.config.server_config import ServerConfig
from glassdesk.toolbox.mcp.errors import Refused
from glassdesk.toolbox.mcp.oauth import grants
from glassdesk.toolbox.mcp.oauth.grants import OAuthGrant
from glassdesk.toolbox.mcp.oauth.requests import PROVIDER_SECONDS
from glassdesk.toolbox.mcp.scrubbing import scrub_secrets

# A replica that dies while it renews a token holds the others up for this long.
CLAIM_SECONDS = PROVIDER_SECONDS + 5


class Credentials(BaseModel, frozen=True):
    # This is the address or command that they were given for.
    # If an admin points the server elsewhere, they are not sent there.
    place: list[str] = []
    values: dict[str, str] = {}
    grant: OAuthGrant | None = None
    # Until this time, one process has claimed the right to renew the grant.
    claimed_until: float = 0


class Identity(httpx.Auth):
    """An identity is one user's at one server. Without a user it is Glassdesk's own, and nothing is stored."""

    def __init__(self, db: Database, server: str, config: ServerConfig, user_id: str | None = None) -> None:
        self.server = server
        self.config = config
        self.credentials = Credentials()
        self.changes = Signal()  # fires when a person has given or withdrawn credentials
        self._db = db
        self._user_id = user_id
        self._target = [config.origin, config.command or "", *config.args]
        self._secrets = secrets_of(config)
        self._renewing = asyncio.Lock()

    @property
    def is_personal(self) -> bool:
        """Says whether a user has given values of their own, or has signed in."""
        if self.credentials.values:
            return True
        return self.credentials.grant is not None and not self.uses_client_credentials

    @property
    def uses_client_credentials(self) -> bool:
        return self.config.oauth is not None and self.config.oauth.grant == "client_credentials"

    @property
    def lacks_values(self) -> bool:
        return not self.config.inputs.keys() <= self.credentials.values.keys()

    def resolve_config(self) -> ServerConfig:
        """Returns the configuration with its variables and the user's values filled in, and notes their secrets."""
        if self.lacks_values:
            raise Refused(401)
        config = launch.fill_variables(self.config, self.credentials.values)
        self._secrets = self._secrets | secrets_of(config)  # a new set, since threads read it
        return config

    def scrub(self, text: str) -> str:
        return scrub_secrets(text, self.secrets)

    @property
    def secrets(self) -> list[str]:
        secrets = [*self._secrets, *self.credentials.values.values()]
        grant = self.credentials.grant
        if grant:
            secrets += [grant.tokens.access_token, grant.tokens.refresh_token or "", grant.client.client_secret or ""]
        return secrets

    async def load(self) -> str | None:
        """Loads the user's credentials from the store, and returns their sealed form if any are stored."""
        if not self._user_id or self.uses_client_credentials:
            return None
        sealed = await self._db.run(identities.get, self.server, self._user_id)
        credentials = Credentials()
        if sealed:
            stored = Credentials.model_validate(self._db.vault.open(sealed))
            if stored.place == self._target:
                credentials = stored
        self.credentials = credentials
        return sealed

    async def save(self, **changes: Any) -> None:
        """Changes the given fields of the credentials, gives up any claim on them, and stores a user's own."""
        self.credentials = self.credentials.model_copy(update=changes | {"place": self._target, "claimed_until": 0})
        if self._user_id and self.is_personal:
            sealed = self._db.vault.seal(self.credentials.model_dump(mode="json"))
            await self._db.run(identities.put, self.server, self._user_id, sealed)
        elif self._user_id:
            await self._db.run(identities.remove, self.server, self._user_id)

    async def async_auth_flow(self, request: httpx.Request) -> AsyncGenerator[httpx.Request, httpx.Response]:
        """Adds the access token to a request. After a 401 the request did not run, so it is sent with a new token."""
        grant = self.credentials.grant
        if grant and grant.is_due and grant.tokens.refresh_token:
            grant = await run_uninterrupted(self._renew(grant))
        response = yield _with_token(request, grant)
        if response.status_code == 401 and (grant or self.uses_client_credentials):
            refused = Refused(401, response.headers.get("www-authenticate", ""))
            grant = await run_uninterrupted(self._renew(grant, refused))
            if grant:
                yield _with_token(request, grant)

    async def _renew(self, stale: OAuthGrant | None, refused: Refused | None = None) -> OAuthGrant | None:
        """Replaces a stale grant once, however many calls and processes need a new one.

        An authorization server may revoke everything if a refresh token is used twice.
        """
        async with self._renewing:
            while True:
                sealed = await self.load()  # another process may have renewed it
                current = self.credentials.grant
                if current and (not stale or current.tokens != stale.tokens):
                    return current
                if not (sealed and current):  # no grant is stored, so no other process can renew it
                    break
                if await self._claim(sealed):
                    break
                await asyncio.sleep(0.1)
            if self.uses_client_credentials and refused:
                config = self.resolve_config()
                assert config.oauth
                await self.save(
                    grant=await grants.obtain_with_client_credentials(config.url or "", config.oauth, refused)
                )
            elif current:
                try:
                    await self.save(grant=await grants.refresh(current))
                except NotSent:
                    await self.save()  # which gives up the claim
                    if refused:  # until the server refuses it, the token that we have may do
                        raise
            return self.credentials.grant

    async def _claim(self, sealed: str) -> bool:
        """Tries to become the one process that renews the stored grant, and says whether that worked."""
        if self.credentials.claimed_until > time.time():
            return False
        claimed = self.credentials.model_dump(mode="json") | {"claimed_until": time.time() + CLAIM_SECONDS}
        sealed_claim = self._db.vault.seal(claimed)
        return await self._db.run(identities.swap, self.server, self._user_id or "", sealed, sealed_claim)


def _with_token(request: httpx.Request, grant: OAuthGrant | None) -> httpx.Request:
    if grant:
        request.headers["Authorization"] = f"Bearer {grant.tokens.access_token}"
    return request
