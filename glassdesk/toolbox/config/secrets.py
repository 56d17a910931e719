"""Finds a configuration's secrets, and keeps them out of pages and exports."""

import base64
import json
import os
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.toolbox.config.server_config import ServerConfig

MASK = "<secret>"

_SECRET_NAME = (
    r"[\w.-]{0,40}(?:key|token|secret|pass(?:w(?:or)?d|phrase)?|pwd|auth(?:orization)?|credential|cookie|_pat)s?"
)
# A name such as API_KEY_2 or SECRET_KEY_BASE counts only if its value looks like a password.
# The value of PASSWORD_FILE, for one, does not.
_LONGER_NAME = re.compile(rf"{_SECRET_NAME}[_-]?\d+|.*(?:password|secret)[_-].*", re.IGNORECASE)
_LIKE_A_PASSWORD = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[^\s/]+")
_VARIABLE_NAME = re.compile(r"\$\{(?:env:)?(\w+)(?:\}|:-)")
# A value that holds only variables needs no mask, unless one has a default, which may be the secret itself.
_ONLY_VARIABLES = re.compile(r"(Bearer |Basic )?(\$\{(?:(?!:-[^}])[^}])+\})*")
# Each alternative has one group: the secret.
_SECRET_IN_TEXT = re.compile(
    "|".join(
        [
            r"://[^/:@\s]*:([^/\s]+)@",
            r"[?&][^=&\s]{1,100}=([^&#\s]+)",
            r"\b(?:Bearer|Basic) +([^\s\"']+)",
            rf"(?<![\w.-]){_SECRET_NAME}\"? *[=:] *\"?(?!Bearer |Basic |//)([^\s;&\"]+)",
            rf"(?<!\S)--{_SECRET_NAME} +([^\s-]\S*)",
            r"(?<![\w=+-])(?=[\w=+-]*\d[a-z]+\d)([\w=+-]{20,})",
            r"(?<=/)(?=[\w=+-]*[a-z\d]{24})([\w=+-]+)",  # in a path, no word is so long
        ]
    ),
    re.IGNORECASE,
)


def mask_secrets(config: ServerConfig) -> ServerConfig:
    """Returns the configuration with a mask in the place of each secret.

    Any value in `env` or `headers` may be a secret. In an address or an argument, what looks like one counts as one.
    """

    def mask_value(value: str) -> str:
        return value if _ONLY_VARIABLES.fullmatch(value) else MASK

    def mask_match(found: re.Match[str]) -> str:
        secret = _secret_in(found)
        return found[0].replace(secret, mask_value(secret))

    def mask_within(text: str) -> str:
        return _SECRET_IN_TEXT.sub(mask_match, text)

    return _map_texts(config, mask_value, mask_within)


def restore_secrets(config: ServerConfig, before: ServerConfig | None) -> ServerConfig:
    """Puts back each secret of `before` whose mask is still in its place."""
    entry = config.model_dump() | {"disabled": config.disabled}
    if before and before.origin == config.origin:  # a saved secret is never sent to another address
        shown = mask_secrets(before).model_dump()
        if _names_another_provider(config, before):
            del shown["oauth"]
        entry = _restore(entry, shown, before.model_dump())
    if MASK in json.dumps(entry):
        raise Invalid(_("write each secret in the place of %(mask)s", mask=MASK))
    return ServerConfig.model_validate(entry)


def _names_another_provider(config: ServerConfig, before: ServerConfig) -> bool:
    if not (config.oauth and before.oauth):
        return False
    has_new_issuer = config.oauth.issuer not in (None, before.oauth.issuer)
    return has_new_issuer or config.oauth.token_url != before.oauth.token_url


def secrets_of(config: ServerConfig) -> set[str]:
    """Finds the secrets to take out of what the server says.

    This takes in less than `mask_secrets` does, since an ordinary value, such as a folder, must stay readable.
    """
    found: set[str] = set()

    def collect_value(value: str) -> str:
        found.add(value)
        return collect_within(value)

    def collect_within(text: str) -> str:
        for match in _SECRET_IN_TEXT.finditer(text):
            if not _is_plain_parameter(match):
                found.update({_secret_in(match), unquote(_secret_in(match))})
        found.update(_basic_credentials_in(text))
        for variable in _VARIABLE_NAME.findall(text):
            found.update(_secrets_under(variable, os.environ.get(variable, "")))
        return text

    for name, value in (config.env | config.headers).items():
        found.update(_secrets_under(name, collect_within(value)))
    _map_texts(config.model_copy(update={"env": {}, "headers": {}}), collect_value, collect_within)
    return found - {""}


def _secrets_under(name: str, value: str) -> Iterator[str]:
    """Yields the value if its name says that it is a secret, and the parts of it that a server may repeat alone."""
    is_named = re.fullmatch(_SECRET_NAME, name, re.IGNORECASE)
    is_hinted = _LONGER_NAME.fullmatch(name) and _LIKE_A_PASSWORD.fullmatch(value)
    if is_named and name.lower().endswith("authorization"):
        yield value.rpartition(" ")[2]  # without its scheme
    elif is_named or is_hinted:
        yield value.removeprefix("Bearer ")
    if name.lower().endswith("cookie"):
        values = [cookie.partition("=")[2].strip() for cookie in value.split(";")]
        yield from filter(_LIKE_A_PASSWORD.fullmatch, values)
    for inner_name, inner in _fields_of(value):
        yield from _secrets_under(inner_name, inner)


def _fields_of(value: str) -> list[tuple[str, str]]:
    """Returns the texts in a value that is a JSON object, as a service account's credentials are."""
    try:
        fields = json.loads(value)
    except (ValueError, RecursionError):
        return []
    if not isinstance(fields, dict):
        return []
    return [(name, inner) for name, inner in fields.items() if isinstance(inner, str)]


def _basic_credentials_in(text: str) -> Iterator[str]:
    """Yields the other form of basic credentials: they are sent in base64, and a server may repeat either form."""
    for name, password in re.findall(r"://([^/:@\s]*):([^/\s]*)@", text):
        yield base64.b64encode(unquote(f"{name}:{password}").encode()).decode()
    for encoded in re.findall(r"\bBasic +([\w+/=]+)", text, re.IGNORECASE):
        try:
            name, _colon, password = base64.b64decode(encoded + "==").decode().partition(":")
        except ValueError:
            continue
        yield password or name  # some services take a key as the name


def _map_texts(config: ServerConfig, whole: Callable[[str], str], within: Callable[[str], str]) -> ServerConfig:
    """Applies `whole` to each value that may be a secret as a whole, and `within` to each text that may hold one."""
    keys = {}
    for name in ("client_secret", "private_key"):
        key = getattr(config.oauth, name, None)
        if key:
            keys[name] = whole(key)
    changes = {
        "command": config.command and within(config.command),
        "args": [whole(arg) if is_secret else within(arg) for arg, is_secret in _mark_secret_arguments(config.args)],
        "env": {name: whole(value) for name, value in config.env.items()},
        "url": config.url and within(config.url),
        "headers": {name: whole(value) for name, value in config.headers.items()},
        "oauth": config.oauth and config.oauth.model_copy(update=keys),
    }
    return config.model_copy(update=changes)


def _mark_secret_arguments(args: list[str]) -> Iterator[tuple[str, bool]]:
    """Yields each argument, and whether it is the value of a flag such as --token."""
    for flag, arg in pairwise(["", *args]):
        follows_secret_flag = bool(re.fullmatch(f"-{_SECRET_NAME}", flag, re.IGNORECASE))
        yield arg, follows_secret_flag and not arg.startswith("-")


def _restore(new: Any, shown: Any, old: Any) -> Any:
    """Returns `new` with the `old` value wherever it still is as it was `shown`, that is, with its masks."""
    if isinstance(new, dict) and isinstance(shown, dict):
        return {key: _restore(value, shown.get(key), old.get(key)) for key, value in new.items()}
    if isinstance(new, list) and isinstance(shown, list):
        # An argument is matched together with the one before it, so that two masks cannot change places.
        old_by_pair = dict(zip(pairwise(["", *shown]), old, strict=True))
        return [old_by_pair.get((previous, arg), arg) for previous, arg in pairwise(["", *new])]
    return old if new == shown else new


def _secret_in(found: re.Match[str]) -> str:
    return found[found.lastindex or 0]


def _is_plain_parameter(found: re.Match[str]) -> bool:
    """Says whether the match is a query parameter with an ordinary name and a short value."""
    if not found[0].startswith(("?", "&")):
        return False
    name = found[0][1:].partition("=")[0]
    return not re.fullmatch(_SECRET_NAME, name, re.IGNORECASE) and len(_secret_in(found)) < 20
