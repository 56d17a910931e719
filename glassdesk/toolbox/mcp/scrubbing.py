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
from glassdesk.core.arguments import find_leaves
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
        self._encoded = _base64_spellings_of(text.encode(errors="replace"))

    def may_be_in(self, text: str) -> bool:
        return self._anchor in text or any(spelling in text for spelling in self._encoded)

    def mask_in(self, text: str) -> str:
        for spelling in self._encoded:
            text = text.replace(spelling, MASK)
        if self._anchor not in text:
            return text
        return self._escaped.sub(MASK, text, concurrent=True)

    @cached_property
    def _escaped(self) -> regex.Pattern[str]:
        pattern = "".join(map(_any_spelling_of, self.text))
        if len(self.text) < DISTINCT_LENGTH:
            pattern = f"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])"
        return regex.compile(pattern)


_cached_secret = lru_cache(4096)(_Secret)


def scrub_secrets(text: str, secrets: Iterable[str]) -> str:
    distinct = {each for each in secrets if len(each) >= DISTINCT_LENGTH or not _ORDINARY.fullmatch(each)}
    longest_first = sorted(distinct, key=len, reverse=True)
    return _scrub_text(text, [_cached_secret(each) for each in longest_first])


def has_mask(arguments: Arguments) -> bool:
    """Says whether an argument holds the mask. An XML element of that name has a closing tag, and does not count."""
    texts = (value for value in find_leaves(arguments) if isinstance(value, str))
    return any(text.count(MASK) > text.count("</secret>") for text in texts)


def _scrub_text(text: str, secrets: list[_Secret]) -> str:
    secrets = [secret for secret in secrets if secret.may_be_in(text)]
    if not secrets:
        return text
    if _is_json(text):
        return _scrub_json(text, secrets)
    lines = text.split("\n")
    if all(_is_json(line) for line in lines if line):
        return "\n".join(_scrub_json(line, secrets) for line in lines)
    for secret in secrets:
        text = secret.mask_in(text)
    return text


def _scrub_json(text: str, secrets: list[_Secret]) -> str:
    """Masks the secrets in JSON, and leaves all else as it was written, down to the digits of a number."""
    masked_names: dict[str, str] = {}

    def replacement(found: re.Match[str]) -> str:
        if not any(secret.may_be_in(found[0]) for secret in secrets):
            return found[0]
        if not found["string"]:
            is_secret_number = any(secret.text == found[0] for secret in secrets)
            return json.dumps(MASK) if is_secret_number else found[0]
        value = json.loads(found["string"])
        clean = _scrub_text(value, secrets)
        if clean == value:
            return found[0]
        if found["colon"]:
            clean = _unique_name(value, clean, masked_names)
        return json.dumps(clean, ensure_ascii=found[0].isascii()) + (found["colon"] or "")

    return _JSON_VALUE.sub(replacement, text)


def _unique_name(name: str, masked: str, masked_names: dict[str, str]) -> str:
    """Numbers each masked field name after the first, since two fields whose names are masked alike must stay two."""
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
    """Returns a pattern for a character as it is, and as JSON, an address or HTML escapes it, even twice."""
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


def _base64_spellings_of(secret: bytes) -> list[str]:
    """Returns a secret in base64: alone, and at each of the three offsets that it can have inside longer data."""
    spellings = {base64.b64encode(secret).decode()}
    if len(secret) >= DISTINCT_LENGTH:
        for before in range(3):
            encoded = base64.b64encode(bytes(before) + secret).decode()
            # Each character holds 6 bits. Those at either end also depend on what stands beside the secret.
            first = (before * 8 + 5) // 6
            end = (before + len(secret)) * 8 // 6
            spellings.add(encoded[first:end])
    # Each may also use the URL-safe alphabet, be escaped for JSON, or be percent-encoded.
    spellings |= {each.replace("+", "-").replace("/", "_") for each in spellings}
    spellings |= {each.replace("/", "\\/") for each in spellings}
    spellings |= {each.replace("+", "%2B").replace("/", "%2F").replace("=", "%3D") for each in spellings}
    return sorted(spellings, key=len, reverse=True)
