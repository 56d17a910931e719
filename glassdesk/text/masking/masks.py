"""Defines what a mask looks like. A placeholder is a mask with an id, by which its value can be found again."""

import hmac
import string

import regex

MASK = "••••••"
ID_LENGTH = 12

# A card's mask shows its last four digits.
PLACEHOLDER = regex.compile(rf"{MASK}(?:[0-9]{{4}})?\((?P<id>[a-z]{{{ID_LENGTH}}})\)")
# This finds an id whatever has become of its dots, and also any word of its length in brackets.
BRACKETED_ID = regex.compile(rf"(?:\(|%28)(?P<id>[a-z]{{{ID_LENGTH}}})(?:\)|%29)")
_ENDING = rf"[0-9]{{0,4}}\([a-z]{{{ID_LENGTH}}}\)"
ANY_MASK = regex.compile(
    rf"{MASK}{_ENDING}"
    rf"|(?<!•)•{{1,5}}{_ENDING}"  # a placeholder that has lost some of its dots
    rf"|(?<!•)•{{6,}}?(?={MASK}{_ENDING})"  # a plain mask just before a placeholder
    rf"|(?<!•)•{{6,}}+(?!{_ENDING})(?:[0-9]{{4}})?"
)

# Digits would be taken for figures.
_AS_LETTERS = bytes(ord(string.ascii_lowercase[byte % 26]) for byte in range(256))


def make_id(key: str, text: str, length: int = ID_LENGTH) -> str:
    """Returns letters that stand for the text, and say nothing of it to anyone who lacks the key."""
    digest = hmac.digest(key.encode(), text.encode(errors="surrogatepass"), "sha256")
    return digest[:length].translate(_AS_LETTERS).decode()
