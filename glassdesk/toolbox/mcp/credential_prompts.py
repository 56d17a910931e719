"""Asks a person, in their chat, for what a server wants of them: secret values, or a sign-in."""

import httpx

from glassdesk.core.concurrency import first_of
from glassdesk.core.context import CallContext
from glassdesk.core.i18n import _
from glassdesk.core.questions import Question
from glassdesk.core.tools import Withdrawn, label
from glassdesk.toolbox.config.server_config import OAuthClient, ServerConfig
from glassdesk.toolbox.mcp import oauth
from glassdesk.toolbox.mcp.errors import Refused
from glassdesk.toolbox.mcp.identity import Identity

# What a header and a variable can both hold.
_SECRET = {"type": "string", "format": "password", "pattern": r"^[ -~]+\Z", "maxLength": 10_000}
_CODE = {"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]}


def person_can_mend(error: Exception, config: ServerConfig) -> bool:
    """Not if it is the admin's own key that the server refuses."""
    if not (isinstance(error, Refused) and error.wants_credentials and config.is_per_user):
        return False
    if config.inputs or config.oauth:
        return bool(config.inputs) or (config.oauth is not None and config.oauth.grant == "authorization_code")
    has_key = "authorization" in map(str.lower, config.headers) or "@" in config.authority
    return not has_key and error.challenge.lower().startswith("bearer") and "websocket" not in config.transports


async def obtain(identity: Identity, refused: Refused, requester: CallContext, redirect_uri: str) -> None:
    """Of several calls that ask at once, the first to be answered serves them all."""
    asking = (
        _values(identity, requester) if identity.config.inputs else _sign_in(identity, refused, requester, redirect_uri)
    )
    await first_of(asking, identity.changes.until(identity.changes.next()))


async def _values(identity: Identity, requester: CallContext) -> None:
    inputs, name = identity.config.inputs, label(identity.server)
    fields = {id: _SECRET | {"title": words} for id, words in inputs.items()}
    message = (
        _("%(server)s needs your own credentials.", server=name)
        if identity.lacks_values
        else _("%(server)s did not accept your credentials. Enter them again.", server=name)
    )
    form = {"type": "object", "properties": fields, "required": list(fields)}
    answer = await requester.ask(Question(kind="secrets", message=message, form=form))
    if answer.action != "accept":
        raise Withdrawn(_("it needs your credentials, and none were given"))
    await identity.keep(values={id: value.strip() for id, value in answer.values.items()})
    identity.changes.notify()


async def _sign_in(identity: Identity, refused: Refused, requester: CallContext, redirect_uri: str) -> None:
    async def visit(address: str) -> str:
        message = _("%(server)s needs you to sign in.", server=label(identity.server))
        # With the state as its id, only the user who was asked can bring the code back.
        state = httpx.URL(address).params["state"]
        answer = await requester.ask(Question(id=state, kind="sign_in", message=message, url=address, form=_CODE))
        if answer.action != "accept":
            raise Withdrawn(_("it needs you to sign in, and that was not completed"))
        return str(answer.values["code"])

    config, before = identity.filled(), identity.credentials.grant
    grant = await oauth.for_person(
        config.url or "", config.oauth or OAuthClient(), refused, redirect_uri, before, visit
    )
    await identity.keep(grant=grant)
    identity.changes.notify()
