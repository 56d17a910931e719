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

_NAME = r"[\w.-]{0,40}(?:key|token|secret|pass(?:w(?:or)?d|phrase)?|pwd|auth(?:orization)?|credential|cookie|_pat)s?"
# A name such as API_KEY_2 or SECRET_KEY_BASE counts if its value is like a password, as that of PASSWORD_FILE is not.
_LONGER_NAME = re.compile(rf"{_NAME}[_-]?\d+|.*(?:password|secret)[_-].*", re.IGNORECASE)
_LIKE_A_PASSWORD = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[^\s/]+")
_VARIABLE_NAME = re.compile(r"\$\{(?:env:)?(\w+)(?:\}|:-)")
# Not one with a default, which may be the secret itself.
_ONLY_VARIABLES = re.compile(r"(Bearer |Basic )?(\$\{(?:(?!:-[^}])[^}])+\})*")
# Each alternative has one group: the secret.
_WITHIN = re.compile(
    "|".join(
        [
            r"://[^/:@\s]*:([^/\s]+)@",
            r"[?&][^=&\s]{1,100}=([^&#\s]+)",
            r"\b(?:Bearer|Basic) +([^\s\"']+)",
            rf"(?<![\w.-]){_NAME}\"? *[=:] *\"?(?!Bearer |Basic |//)([^\s;&\"]+)",
            rf"(?<!\S)--{_NAME} +([^\s-]\S*)",
            r"(?<![\w=+-])(?=[\w=+-]*\d[a-z]+\d)([\w=+-]{20,})",
            r"(?<=/)(?=[\w=+-]*[a-z\d]{24})([\w=+-]+)",  # in a path, no word is so long
        ]
    ),
    re.IGNORECASE,
)


def masked(config: ServerConfig) -> ServerConfig:
    """Any value in `env` or `headers` may be a secret. In an address or an argument, what looks like one is."""

    def whole(value: str) -> str:
        return value if _ONLY_VARIABLES.fullmatch(value) else MASK

    def within(text: str) -> str:
        return _WITHIN.sub(lambda found: found[0].replace(secret := _group(found), whole(secret)), text)

    return _changed(config, whole, within)


def unmasked(config: ServerConfig, before: ServerConfig | None) -> ServerConfig:
    """Puts back each secret of `before` whose mask is still in its place."""
    entry = config.model_dump() | {"disabled": config.disabled}
    if before and before.origin == config.origin:  # a saved secret is never sent to another address
        entry = _restored(entry, masked(before).model_dump(), before.model_dump())
    if MASK in json.dumps(entry):
        raise Invalid(_("write each secret in the place of %(mask)s", mask=MASK))
    return ServerConfig.model_validate(entry)


def secrets_of(config: ServerConfig) -> set[str]:
    """Finds those to take out of what the server says. An ordinary value, such as a folder, must stay readable."""
    found: set[str] = set()

    def note_whole(value: str) -> str:
        found.add(value)
        return note(value)

    def note(text: str) -> str:
        for match in _WITHIN.finditer(text):
            if not _is_plain_parameter(match):
                found.update({_group(match), unquote(_group(match))})
        found.update(_basic_credentials_in(text))
        for variable in _VARIABLE_NAME.findall(text):
            found.update(_secrets_under(variable, os.environ.get(variable, "")))
        return text

    for name, value in (config.env | config.headers).items():
        found.update(_secrets_under(name, note(value)))
    _changed(config.model_copy(update={"env": {}, "headers": {}}), note_whole, note)
    return found - {""}


def _secrets_under(name: str, value: str) -> Iterator[str]:
    """Gives the value if its name says that it is a secret, and the parts of it that a server may repeat alone."""
    is_named = re.fullmatch(_NAME, name, re.IGNORECASE)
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
    """Gives the texts in a value that is a JSON object, as a service account's credentials are."""
    try:
        fields = json.loads(value)
    except (ValueError, RecursionError):
        return []
    if not isinstance(fields, dict):
        return []
    return [(name, inner) for name, inner in fields.items() if isinstance(inner, str)]


def _basic_credentials_in(text: str) -> Iterator[str]:
    """A name and a password are sent in base64, and a server may repeat either form."""
    for name, password in re.findall(r"://([^/:@\s]*):([^/\s]*)@", text):
        yield base64.b64encode(unquote(f"{name}:{password}").encode()).decode()
    for encoded in re.findall(r"\bBasic +([\w+/=]+)", text, re.IGNORECASE):
        try:
            name, _colon, password = base64.b64decode(encoded + "==").decode().partition(":")
        except ValueError:
            continue
        yield password or name  # some services take a key as the name


def _changed(config: ServerConfig, whole: Callable[[str], str], within: Callable[[str], str]) -> ServerConfig:
    oauth = config.oauth
    keys = {name: whole(key) for name in ("client_secret", "private_key") if (key := getattr(oauth, name, None))}
    changes = {
        "command": config.command and within(config.command),
        "args": [whole(arg) if is_secret else within(arg) for arg, is_secret in _arguments(config.args)],
        "env": {name: whole(value) for name, value in config.env.items()},
        "url": config.url and within(config.url),
        "headers": {name: whole(value) for name, value in config.headers.items()},
        "oauth": oauth and oauth.model_copy(update=keys),
    }
    return config.model_copy(update=changes)


def _arguments(args: list[str]) -> Iterator[tuple[str, bool]]:
    for flag, arg in zip(["", *args], args, strict=False):
        yield arg, bool(re.fullmatch(f"-{_NAME}", flag, re.IGNORECASE)) and not arg.startswith("-")


def _restored(new: Any, shown: Any, old: Any) -> Any:
    if isinstance(new, dict) and isinstance(shown, dict):
        return {key: _restored(value, shown.get(key), old.get(key)) for key, value in new.items()}
    if isinstance(new, list) and isinstance(shown, list):
        # By the argument before it too, so that two masks cannot change places.
        olds = dict(zip(pairwise(["", *shown]), old, strict=True))
        return [olds.get(pair, pair[1]) for pair in pairwise(["", *new])]
    return old if new == shown else new


def _group(found: re.Match[str]) -> str:
    return found[found.lastindex or 0]


def _is_plain_parameter(found: re.Match[str]) -> bool:
    name = found[0][1:].partition("=")[0]
    return found[0][0] in "?&" and not re.fullmatch(_NAME, name, re.IGNORECASE) and len(_group(found)) < 20
