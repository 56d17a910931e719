"""Hands a message to the mail server, and says truly whether that has taken it."""

from contextlib import suppress
from email.utils import parseaddr
from urllib.parse import unquote, urlsplit

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.tools import NoReply, NotSent

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


async def send(settings: Settings, message: bytes, recipients: list[str]) -> dict[str, str]:
    """Sends the message, and returns each recipient that was refused, with the server's words.

    It raises an error if all of them were refused.
    """
    import aiosmtplib

    assert settings.smtp_url
    url = urlsplit(settings.smtp_url.get_secret_value())
    is_secure = url.scheme == "smtps"
    # A password never crosses a network in the clear. Without one, TLS is used if the server offers it.
    must_upgrade = bool(url.username) and url.hostname not in _LOOPBACK
    start_tls = None
    if is_secure:
        start_tls = False
    elif must_upgrade:
        start_tls = True
    default_port = 465 if is_secure else 587
    client = aiosmtplib.SMTP(
        hostname=url.hostname,
        port=url.port or default_port,
        username=url.username and unquote(url.username),
        password=url.password and unquote(url.password),
        use_tls=is_secure,
        start_tls=start_tls,
        timeout=min(settings.tool_seconds, 60),
    )
    refused = {}
    is_handed_over = False
    try:
        await client.connect()
        await client.mail(parseaddr(settings.mail_from or "")[1])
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
        raise NotSent(_("the mail server said: %(words)s", words=f"{error.code} {error.message}")) from None
    except (aiosmtplib.SMTPException, OSError) as error:
        if is_handed_over:
            raise NoReply(str(error)) from None
        raise NotSent(str(error)) from None
    finally:
        client.close()
    return refused
