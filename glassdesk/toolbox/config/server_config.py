"""Defines the configuration that says how to reach a server."""

import re
from typing import Annotated, Any, Literal, Self

import httpx
from pydantic import AliasChoices, BaseModel, Field, field_validator, model_validator
from pydantic.alias_generators import to_camel

from glassdesk.core.i18n import _

Transport = Literal["stdio", "http", "sse", "websocket"]

# This marks a place where each user puts a value of their own. The spelling is VS Code's.
INPUT = re.compile(r"\$\{input:([^}]+)\}")

Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")]

_OWN_OAUTH_PARAMS = {
    *("client_id", "client_secret", "redirect_uri", "response_type", "response_mode", "grant_type"),
    *("state", "code_challenge", "code_challenge_method", "scope", "resource"),
}


class _ConfigModel(BaseModel, frozen=True, alias_generator=to_camel, validate_by_name=True, coerce_numbers_to_str=True):
    pass


class OAuthClient(_ConfigModel, frozen=True):
    """A client must be configured only where Glassdesk cannot register itself with the authorization server."""

    client_id: str | None = Field(None, validation_alias=AliasChoices("clientId", "CLIENT_ID"))
    client_secret: str | None = Field(None, validation_alias=AliasChoices("clientSecret", "CLIENT_SECRET"))
    client_metadata_url: Annotated[str, Field(pattern=r"^https://[^/]+/\S+$")] | Literal[False] | None = None
    scopes: list[str] = []
    issuer: str | None = Field(None, pattern=r"^https?://\S+$")
    grant: Literal["authorization_code", "client_credentials"] = "authorization_code"
    private_key: str | None = None
    algorithm: str = "RS256"
    authorization_url: str | None = Field(None, pattern=r"^https?://\S+$")
    token_url: str | None = Field(None, pattern=r"^https?://\S+$")
    # With False, no resource is named to the provider.
    resource: str | Literal[False] | None = None
    params: dict[str, str] = {}

    @field_validator("params")
    @classmethod
    def _check_params(cls, params: dict[str, str]) -> dict[str, str]:
        for name in params:
            if name in _OWN_OAUTH_PARAMS:
                raise ValueError(_('Glassdesk sets "%(name)s" itself, so take it out of "params"', name=name))
        return params

    @model_validator(mode="after")
    def _check_endpoints(self) -> Self:
        """Requires both endpoints or neither, so that a code from one provider is never taken to another."""
        if not (self.authorization_url or self.token_url):
            return self
        lacks_page = self.grant == "authorization_code" and not self.authorization_url
        if lacks_page or not (self.token_url and self.client_id):
            raise ValueError(_('give "authorizationUrl", "tokenUrl" and "clientId" together'))
        return self

    @model_validator(mode="after")
    def _check_credentials(self) -> Self:
        has_credentials = self.client_id and (self.client_secret or self.private_key)
        if self.grant == "client_credentials" and not has_credentials:
            raise ValueError(_('this grant needs "clientId", and "clientSecret" or "privateKey"'))
        return self


class ServerConfig(_ConfigModel, frozen=True):
    type: Transport | Literal["a2a"] | None = Field(
        None, validation_alias=AliasChoices("type", "transport", "transportType")
    )
    command: Text | None = None
    args: list[Text] = []
    env: dict[Annotated[str, Field(pattern=r"^[^=\x00]+$")], Text] = {}
    cwd: Text | None = None
    url: str | None = Field(None, validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    headers: dict[HeaderName, str] = {}
    oauth: OAuthClient | None = Field(None, validation_alias=AliasChoices("oauth", "auth"))
    per_user: bool | None = None
    # This is None if the entry does not say. Then a new server is on, and one that is replaced stays as it was.
    disabled: bool | None = Field(None, exclude=True)
    # A file's entry has neither of these. They hold the label of each input, and where the command was found.
    input_labels: dict[str, str] = {}
    found_at: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_other_hosts_keys(cls, entry: Any) -> Any:
        """Accepts the keys "requestInit" and "enabled" of other MCP hosts, and drops each null."""
        if not isinstance(entry, dict):
            return entry
        given = {key: value for key, value in entry.items() if value is not None}
        request = entry.get("requestInit")
        if isinstance(request, dict) and request.get("headers") is not None:
            given.setdefault("headers", request["headers"])
        if "enabled" in given:
            if not isinstance(given["enabled"], bool):
                raise ValueError(_('write true or false for "enabled"'))
            # If the two keys disagree, it is off.
            given["disabled"] = given.get("disabled") or not given["enabled"]
        return given

    @field_validator("type", mode="before")
    @classmethod
    def _normalise_transport(cls, name: object) -> object:
        if not isinstance(name, str):
            return name
        transport = re.sub(r"^streamable[-_]?", "", name.lower())
        return re.sub("^ws$", "websocket", transport)

    @field_validator("env", mode="before")
    @classmethod
    def _normalise_env(cls, env: object) -> object:
        if not isinstance(env, dict):
            return env or {}
        given = {name: value for name, value in env.items() if value is not None}
        return {name: str(value).lower() if isinstance(value, bool) else value for name, value in given.items()}

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        url = url.strip()
        if url.startswith("${"):
            return url
        try:
            if re.fullmatch(r"(http|ws)s?://\S+", url) and ("${" in url or httpx.URL(url).host):
                return url
        except httpx.InvalidURL:
            pass
        raise ValueError(_("give a whole address, beginning with https://, http://, wss:// or ws://"))

    @field_validator("headers")
    @classmethod
    def _check_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            if not (value.isascii() and value.strip().isprintable()):
                raise ValueError(_("%(name)s holds a character that a header cannot", name=name))
        return {name: value.strip() for name, value in headers.items()}

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError(_('give either "command" or "url"'))
        # With an input in one of these, a member could choose what is run, or which host is called.
        if INPUT.search(" ".join([self.command or "", *self.args, self.cwd or "", self.authority])):
            raise ValueError(
                _("users can give values for env, headers and an address's path only: write this one in yourself")
            )
        is_http = (self.url or "").startswith("http")
        if self.type == "a2a" and (self.inputs or self.oauth or not is_http):
            raise ValueError(_("an A2A agent takes an http address, and headers that are the same for all users"))
        if self.inputs and self.per_user is False:
            raise ValueError(_("a shared server cannot ask each user for a value: write the value in"))
        return self

    @property
    def transports(self) -> tuple[Transport, ...]:
        """Returns the transports to try, in order."""
        if self.url is None:
            return ("stdio",)
        if self.url.startswith("ws"):
            return ("websocket",)
        if self.type in ("http", "sse"):
            return (self.type,)
        return ("http", "sse")

    @property
    def authority(self) -> str:
        """Returns the address up to its path, with any name and password."""
        return "/".join(re.split(r"[/?#]", self.url or "")[:3])

    @property
    def origin(self) -> str:
        """Returns the address up to its path, without any name and password."""
        return re.sub("//.*@", "//", self.authority)

    @property
    def inputs(self) -> dict[str, str]:
        """Returns the label of each value that a user is asked for, by its id."""
        ids = INPUT.findall(" ".join([self.url or "", *self.env.values(), *self.headers.values()]))
        return {id: self.input_labels.get(id) or id for id in ids}

    @property
    def is_per_user(self) -> bool:
        if self.type == "a2a":
            return False
        if self.per_user is not None:
            return self.per_user
        return bool(self.url or self.inputs)
