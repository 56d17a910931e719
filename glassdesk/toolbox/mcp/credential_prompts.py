"""Asks a person, in their chat, for what a server wants of them: secret values, or a sign-in."""

import httpx

from glassdesk.core.concurrency import first_of
from glassdesk.core.context import CallContext
from glassdesk.core.i18n import _
from glassdesk.core.questions import Question
from glassdesk.core.tools import Withdrawn, proper_name
from glassdesk.toolbox.config.server_config import OAuthClient, ServerConfig
from glassdesk.toolbox.mcp.errors import Refused
from glassdesk.toolbox.mcp.identity import Identity
from glassdesk.toolbox.mcp.oauth.sign_in import Callback, sign_in

# The pattern allows only what both a header and an environment variable can hold.
_SECRET = {"type": "string", "format": "password", "pattern": r"^[ -~]+\Z", "maxLength": 10_000}
_CODE = {"type": "object", "properties": {"code": {"type": "string"}, "iss": {"type": "string"}}, "required": ["code"]}


def can_user_authorize(error: Exception, config: ServerConfig) -> bool:
    """Says whether a user's own credentials could cure the error. They cannot if the admin's key is refused."""
    if not (isinstance(error, Refused) and error.wants_credentials and config.is_per_user):
        return False
    if config.inputs:
        return True
    if config.oauth:
        return config.oauth.grant == "authorization_code"
    has_key = "authorization" in map(str.lower, config.headers) or "@" in config.authority
    return not has_key and error.challenge.lower().startswith("bearer") and "websocket" not in config.transports


async def obtain(identity: Identity, refused: Refused, context: CallContext, redirect_uri: str) -> None:
    """Asks the person for credentials, and stores them. Of several calls that ask at once, one answer serves all."""
    if identity.config.inputs:
        asking = _ask_for_values(identity, context)
    else:
        asking = _ask_to_sign_in(identity, refused, context, redirect_uri)
    await first_of(asking, identity.changes.until(identity.changes.next()))


async def _ask_for_values(identity: Identity, context: CallContext) -> None:
    name = proper_name(identity.server)
    fields = {id: _SECRET | {"title": title} for id, title in identity.config.inputs.items()}
    if identity.lacks_values:
        message = _("%(server)s needs your own credentials.", server=name)
    else:
        message = _("%(server)s did not accept your credentials. Enter them again.", server=name)
    form = {"type": "object", "properties": fields, "required": list(fields)}
    answer = await context.ask(Question(kind="secrets", message=message, form=form))
    if answer.action != "accept":
        raise Withdrawn(_("it needs your credentials, and none were given"))
    await identity.save(values={id: value.strip() for id, value in answer.values.items()})
    identity.changes.notify()


async def _ask_to_sign_in(identity: Identity, refused: Refused, context: CallContext, redirect_uri: str) -> None:
    async def authorize(address: str) -> Callback:
        message = _("%(server)s needs you to sign in.", server=proper_name(identity.server))
        # With the state as its id, only the user who was asked can bring the code back.
        state = httpx.URL(address).params["state"]
        answer = await context.ask(Question(id=state, kind="sign_in", message=message, url=address, form=_CODE))
        if answer.action != "accept":
            raise Withdrawn(_("it needs you to sign in, and that was not completed"))
        return Callback(answer.values["code"], answer.values.get("iss"))

    config = identity.resolve_config()
    before = identity.credentials.grant
    grant = await sign_in(config.url or "", config.oauth or OAuthClient(), refused, redirect_uri, before, authorize)
    await identity.save(grant=grant)
    identity.changes.notify()
