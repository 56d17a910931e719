"""Takes known secrets out of what a server says, in each spelling that an encoder gives them.

JSON stays JSON of the same shape: only its strings change, and a number that is itself a secret.
"""

import base64
import json
import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from html.entities import codepoint2name

import regex

from glassdesk.core import long_json
from glassdesk.core.arguments import leaves
from glassdesk.core.tools import Arguments
from glassdesk.toolbox.config.secrets import MASK

# A shorter secret may be part of something else by chance, so it is taken out only where it stands alone.
DISTINCT_LENGTH = 8
# A shorter one that is this ordinary cannot be told from data, and masking it would spoil results.
_ORDINARY = re.compile(r"[A-Za-z_-]*|[\d.]*|.{,3}")
_JSON_VALUE = re.compile(r'(?P<string>"(?:[^"\\]++|\\.)*+")(?P<colon>\s*+:)?|-?\d[\d.eE+-]*+')


class _Secret:
    def __init__(self, text: str) -> None:
        self.text = text
        # Encoders leave letters and digits alone, so this much is in each escaped spelling.
        self._anchor = max(re.findall("[A-Za-z0-9]*", text), key=len)
        self._encoded = _in_base64(text.encode(errors="replace"))

    def may_be_in(self, text: str) -> bool:
        return self._anchor in text or any(spelling in text for spelling in self._encoded)

    def taken_out_of(self, text: str) -> str:
        for spelling in self._encoded:
            text = text.replace(spelling, MASK)
        return self._escaped.sub(MASK, text, concurrent=True) if self._anchor in text else text

    @cached_property
    def _escaped(self) -> regex.Pattern[str]:
        pattern = "".join(map(_any_spelling_of, self.text))
        if len(self.text) < DISTINCT_LENGTH:
            pattern = f"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])"
        return regex.compile(pattern)


_secret = lru_cache(4096)(_Secret)


def scrubbed(text: str, secrets: Iterable[str]) -> str:
    distinct = {each for each in secrets if len(each) >= DISTINCT_LENGTH or not _ORDINARY.fullmatch(each)}
    return _without(text, [_secret(each) for each in sorted(distinct, key=len, reverse=True)])


def holds_mask(arguments: Arguments) -> bool:
    """Tells whether a text has the mask. An XML element of that name is closed again, and is none."""
    texts = (value for value in leaves(arguments) if isinstance(value, str))
    return any(text.count(MASK) > text.count("</secret>") for text in texts)


def _without(text: str, secrets: list[_Secret]) -> str:
    secrets = [secret for secret in secrets if secret.may_be_in(text)]
    if not secrets:
        return text
    if _is_json(text):
        return _json_without(text, secrets)
    lines = text.split("\n")
    if all(_is_json(line) for line in lines if line):
        return "\n".join(_json_without(line, secrets) for line in lines)
    for secret in secrets:
        text = secret.taken_out_of(text)
    return text


def _json_without(text: str, secrets: list[_Secret]) -> str:
    """Leaves all else as it was written, down to the digits of a number."""
    masked_names: dict[str, str] = {}

    def replacement(found: re.Match[str]) -> str:
        if not any(secret.may_be_in(found[0]) for secret in secrets):
            return found[0]
        if not found["string"]:
            return json.dumps(MASK) if any(secret.text == found[0] for secret in secrets) else found[0]
        value = json.loads(found["string"])
        clean = _without(value, secrets)
        if clean == value:
            return found[0]
        if found["colon"]:
            clean = _own_name(value, clean, masked_names)
        return json.dumps(clean, ensure_ascii=found[0].isascii()) + (found["colon"] or "")

    return _JSON_VALUE.sub(replacement, text)


def _own_name(name: str, masked: str, masked_names: dict[str, str]) -> str:
    """Two fields whose names are masked alike must stay two."""
    if name not in masked_names:
        masked_names[name] = f"{masked} {len(masked_names) + 1}" if masked_names else masked
    return masked_names[name]


def _is_json(text: str) -> bool:
    if not text.lstrip().startswith(("{", "[", '"')):
        return False
    try:
        long_json.loads(text, parse_float=str, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


def _any_spelling_of(character: str) -> str:
    """Gives a pattern for it as it is, and as JSON, an address or HTML escapes it, also twice over."""
    if character.isascii() and character.isalnum():
        return character
    code = ord(character)
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    spellings = [
        "".join(rf"\\{{1,4}}u(?i:{unit})" for unit in units),
        "".join(f"%(?:25)?(?i:{byte:02x})" for byte in character.encode(errors="replace")),
        f"&#0{{0,3}}{code};|&#(?i:x{code:x});",
    ]
    if code in codepoint2name:
        spellings.append(f"&{codepoint2name[code]};")
    if character in "\"'\\/\b\f\n\r\t":
        spellings.append(r"\\{1,7}" + regex.escape(json.dumps(character)[-2]))
    if character == " ":
        spellings.append(r"\+")
    return f"(?:{'|'.join([*spellings, regex.escape(character)])})"


def _in_base64(secret: bytes) -> list[str]:
    """Gives it alone, and as it reads at each of the three places that it can have inside longer data."""
    spellings = {base64.b64encode(secret).decode()}
    if len(secret) >= DISTINCT_LENGTH:
        for before in range(3):
            encoded = base64.b64encode(bytes(before) + secret).decode()
            # Each character holds 6 bits. Those at either end also depend on what stands beside the secret.
            first, end = (before * 8 + 5) // 6, (before + len(secret)) * 8 // 6
            spellings.add(encoded[first:end])
    spellings |= {each.replace("+", "-").replace("/", "_") for each in spellings}
    spellings |= {each.replace("/", "\\/") for each in spellings}
    spellings |= {each.replace("+", "%2B").replace("/", "%2F").replace("=", "%3D") for each in spellings}
    return sorted(spellings, key=len, reverse=True)
