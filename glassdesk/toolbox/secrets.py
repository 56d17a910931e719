"""Keeps a configuration's secrets out of pages, exports, logs and what a model reads."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any
from urllib.parse import quote

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.toolbox.config import ServerConfig

MASK = "<secret>"
# A shorter value is too likely to be an ordinary word or number in a result.
SHORTEST_SECRET = 8

_NAME = r"[\w.-]{0,40}(?:key|token|secret|passw(?:or)?d|pass|pwd|auth|authorization|credentials?|cookie|_pat)s?"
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
    """Those to take out of what the server says. An ordinary value, such as a folder, must stay readable there."""
    found: set[str] = set()

    def note_whole(value: str) -> str:
        found.add(value)
        return value

    def note(text: str) -> str:
        found.update(_group(match) for match in _WITHIN.finditer(text) if not _is_plain_parameter(match))
        return text

    for name, value in (config.env | config.headers).items():
        note(value)
        if re.fullmatch(_NAME, name, re.IGNORECASE):
            found.add(value.removeprefix("Bearer "))
    _changed(config.model_copy(update={"env": {}, "headers": {}}), note_whole, note)
    return found


def scrubbed(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            for spelling in {secret, json.dumps(secret)[1:-1], quote(secret, safe="")}:
                text = text.replace(spelling, MASK)
    return text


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
