"""Hands a message to the mail server, and says truly whether that has taken it."""

from contextlib import suppress
from email.utils import parseaddr
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.tools import NoReply, NotSent
from glassdesk.features.mail.access_token import AccessToken

if TYPE_CHECKING:
    import aiosmtplib

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


async def send(settings: Settings, token: AccessToken, message: bytes, recipients: list[str]) -> dict[str, str]:
    """Sends the message, and returns each recipient that was refused, with the server's words.

    It raises an error if all of them were refused.
    """
    import aiosmtplib

    sender = parseaddr(settings.mail_from or "")[1]
    client = _make_client(settings, token, sender)
    refused = {}
    is_handed_over = False
    try:
        await client.connect()
        await client.mail(sender)
        for recipient in recipients:
            try:
                await client.rcpt(recipient)
            except aiosmtplib.SMTPRecipientRefused as error:
                refused[recipient] = f"{error.code} {error.message}"
        if len(refused) == len(recipients):
            causes = "; ".join(f"{name}: {cause}" for name, cause in refused.items())
            raise Invalid(
                _("Nothing was sent, as the mail server refused every recipient (%(causes)s).", causes=causes)
            )
        is_handed_over = True
        await client.data(message)
        with suppress(aiosmtplib.SMTPException):
            await client.quit(timeout=5)
    except aiosmtplib.SMTPResponseException as error:
        if isinstance(error, aiosmtplib.SMTPAuthenticationError):
            token.forget()  # a permission that an admin adds is only in newer tokens
        raise NotSent(_("the mail server said: %(words)s", words=f"{error.code} {error.message}")) from None
    except (aiosmtplib.SMTPException, OSError) as error:
        if is_handed_over:
            raise NoReply(str(error)) from None
        raise NotSent(str(error)) from None
    finally:
        client.close()
    return refused


def _make_client(settings: Settings, token: AccessToken, sender: str) -> "aiosmtplib.SMTP":
    import aiosmtplib

    assert settings.smtp_url
    url = urlsplit(settings.smtp_url.get_secret_value())
    username = url.username and unquote(url.username)
    password = url.password and unquote(url.password)
    get_token = None
    if settings.smtp_token_url:
        username = username or sender
        password = None
        get_token = token.get
    is_secure = url.scheme == "smtps"
    # A password or token never crosses a network in the clear. Without one, TLS is used if the server offers it.
    must_upgrade = bool(username) and url.hostname not in _LOOPBACK
    start_tls = None
    if is_secure:
        start_tls = False
    elif must_upgrade:
        start_tls = True
    default_port = 465 if is_secure else 587
    return aiosmtplib.SMTP(
        hostname=url.hostname,
        port=url.port or default_port,
        username=username,
        password=password,
        oauth_token_generator=get_token,
        use_tls=is_secure,
        start_tls=start_tls,
        timeout=min(settings.tool_seconds, 60),
    )
