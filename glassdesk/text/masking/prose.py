"""Finds secrets in running text, settings and addresses. Each is one bounded value: none runs on to a far quote."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from glassdesk.text.masking.names import QUALIFIER, Names
from glassdesk.text.masking.quoting import Quoting
from glassdesk.text.masking.scanning import search, search_all

# A value with spaces in it is at most this long. Of a longer one, only the first word is a secret.
MAX_PHRASE = 100

_PREFIXES = (
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-"),
    *("xoxa-", "xoxb-", "xoxp-", "sk-ant-", "sk-proj-", "sk_live_", "sk_test_", "rk_live_"),
)
_KEY_PREFIXES = "|".join(_PREFIXES)
# A secret that has no name matches the hint, and holds one of the stems.
HINT = f"://[^ /]{{1,700}}@|PRIVATE KEY|{_KEY_PREFIXES}|sk-[a-z0-9]{{32}}"
STEMS = ("://", "key", "sk-", *_PREFIXES)
_BREAK = r"(?:\s|\\[rn])"
_PEM_LINE = r"(?:[A-Za-z0-9+/=]{20,}+|[A-Za-z0-9+/=]++(?=[\r\n\\]|\Z| ?-----)|(?:Proc-Type|DEK-Info|Version): \S++)"
_PEM_BODY = rf"[A-Z ]{{0,40}}-----(?:{_BREAK}*+{_PEM_LINE})*+(?:{_BREAK}*+-----END [A-Z ]{{1,40}}-----)?"
_UNLABELLED = regex.compile(
    r"://[^\s/:@\"']{0,200}:(?![0-9]+[?#])(?P<value>[^\s/\"]{1,500})@"
    r"|(?P<value>(?<![\w-])sk-[A-Za-z0-9]{32,}+)"
    rf"|(?P<value>(?<![\w-])(?:{_KEY_PREFIXES})[\w-]{{20,}}+)"
    rf"|(?P<value>-----BEGIN (?=[A-Z ]{{0,20}}PRIVATE KEY){_PEM_BODY})"
)

_SIGN = (
    r"""(?P<key_quote>\\*+["'])?\]?(?:\*\*)?[ \t]{0,40}"""
    r"(?P<sign>=>?(?!= )|:=|[:：](?!:))(?:\*\*(?= ))?(?P<space>[ \t]{0,40})"
)
# The name is itself a value, as in `<add key="Password" value="x"/>` and `define("PASSWORD", "x")`.
_PAIR = r"""(?P<pair>["']?\s{1,80}value ?[:=] ?)|(?P<argument>["'], ?(?=["']))"""
_NAME_START = re.compile(r"[A-Za-z0-9_.-]*\Z")
_INDENT = re.compile(r"[ \t*#>-]*(?:export )?")

_JSON_QUOTED = re.compile(r'[bru]?"(?P<value>(?:[^"\\\r\n]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+)"(?!\w)')
_SINGLE_QUOTED = re.compile(r"[bru]?'(?P<value>(?:[^'\\\r\n]++|\\.|'')*+)'(?!\w)")
_OTHER_QUOTED = re.compile(r"""[bru]?(?P<quote>\\*+["`])(?P<value>[^"`\r\n]*?)(?P=quote)(?!\w)""")
_OPENING_QUOTE = re.compile(r"""\\*+["']""")
_PEM = re.compile(f"(?P<value>-----BEGIN {_PEM_BODY})")
_ELEMENT = re.compile(r"(?:<!\[CDATA\[(?P<data>[^\r\n]{0,5000}?)\]\]>|\s*+(?P<value>[^<\r\n]*+)\s*+)</")
# An & or a ; ends a value only before the next name, as in an address or a connection string.
_NEXT_NAME = r"[&;](?:[\w. -]{1,40}=|[\s\"']|\Z)"
_SCHEME = r"(?:(?:Bearer|Basic|Token) )?"
_WORD = re.compile(rf"""(?P<value>{_SCHEME}(?:(?!{_NEXT_NAME}|[,"'\\}}\]](?![\w!@#$%^&*])|\\[nr]|</)\S)++)""")
# A setting may have a few words. More than that, or a dash or a slash, is a command that follows it.
_SETTING = re.compile(rf"(?P<value>(?:(?!{_NEXT_NAME})\S)++(?:(?: \w++){{1,2}}(?![^\r\n]))?)")
# What begins so is a sentence about a secret: "API key: how do I renew it?"
_SENTENCE = re.compile(r"(?i)(?:how|what|why|where|must|should|cannot|please|the|our|your|see|not|at least) \w")
# So is a word after one of these: "Reset password: user locked out".
_TOPICS = ("reset ", "reset your ", "forgot ", "forgotten ", "trade ")
_REST_OF_LINE = re.compile(r"(?P<value>(?:(?![ \t]+[#|] |[,;] [\w ]{1,30}[:=]|[ \t]{1,80}(?:[\r\n]|\Z))[^\r\n])++)")
_REST_OF_TEXT = re.compile(rf"(?P<value>[^\r\n]{{1,{MAX_PHRASE}}})\Z")
_STATEMENT = re.compile(r"; ?[A-Za-z]+ \w")
# This is what masking leaves of a value that is not bounded. It must be read the same way when it is written back.
_MASKED_FIRST_WORD = re.compile(r"•+\([a-z]+\)[;,]? ")
_NO_VALUE = re.compile(r"(?i)[{\[|>]|\$\{[^}]*\}?|")


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int
    label: str = ""
    quoting: Quoting | None = None


class ProseFinder:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._labels = regex.compile(
            rf"(?i)(?P<name>(?:{names.pattern}){QUALIFIER})(?:{_SIGN}|{_PAIR}|(?P<tag>>)|(?P<flag> (?!-)))"
        )

    def find(self, text: str) -> Iterator[Span]:
        for found in search_all(_UNLABELLED, text):
            is_in_address = found[0].startswith(":")
            yield Span(*found.span("value"), label="password" if is_in_address else "")

        position = 0
        while label := search(self._labels, text, position):
            span = self._secret_after(label)
            if span:
                position = span.end
                yield span
            else:
                position = label.end()

    def _secret_after(self, label: regex.Match[str]) -> Span | None:
        text = label.string
        before = text[max(label.start() - 100, 0) : label.start()].rpartition("\n")[2].rpartition("\\n")[2]
        name_start = _NAME_START.search(before)
        assert name_start
        before = before[: name_start.start()]
        name = name_start[0] + label["name"]
        if self._names.secrecy(name) == "plain":
            return None

        span = _value_after(label, name, before)
        if span is None:
            return None
        value = text[span.start : span.end]
        if _NO_VALUE.fullmatch(value):
            return None

        if value.isalpha() and label["space"] and before.lower().endswith(_TOPICS):
            return None
        is_phrase = self._names.secrecy(name) == "doubtful" and before.endswith(" ") and name.isalpha()
        full_name = " ".join([*before.split()[-1:], name]) if is_phrase else name  # as in "Next page token"
        if not self._names.holds_secret(full_name, value):
            return None
        return Span(span.start, span.end, name.lstrip("-"), span.quoting)


def _value_after(label: regex.Match[str], name: str, before: str) -> Span | None:
    """Returns the value that a label introduces: as an element, a flag, a pair or a setting."""
    text = label.string
    if label["tag"] and re.search(r"<(?:\w+:)?\Z", before):
        return _element_at(text, label.end())
    if label["flag"] and name.startswith("--"):
        return _value_at(text, label.end(), [_WORD])
    if label["pair"] or (label["argument"] and before.endswith(("('", '("'))):
        forms = [_REST_OF_LINE] if ":" in label[0] else []
        return _value_at(text, label.end(), forms)
    if label["sign"] and not (label["space"] and _SENTENCE.match(text, label.end())):
        return _value_at(text, label.end(), _forms_after(label, before), may_be_cut=bool(label["key_quote"]))
    return None


def _forms_after(label: regex.Match[str], before: str) -> list[re.Pattern[str]]:
    """Returns the forms that a value without quotes may have. On a line of its own, as in YAML, it may have spaces."""
    if not _INDENT.fullmatch(before):
        return [_PEM, _WORD]
    if label["sign"] == "=" and not label["space"]:
        return [_PEM, _SETTING]
    yaml_block = rf"(?P<value>[|>][-+]?(?:[\r\n]++[ \t]{{{len(before) + 1},}}+\S++(?![^\r\n]))++)"
    next_line = rf"\r?\n[ \t]{{{len(before) + 1},}}+(?P<value>[^\s:#-][^\s:]*+)(?![^\r\n])"
    return [_PEM, re.compile(yaml_block), re.compile(next_line), _REST_OF_LINE]


def _value_at(text: str, start: int, forms: list[re.Pattern[str]], may_be_cut: bool = False) -> Span | None:
    quoted_forms: list[tuple[re.Pattern[str], Quoting | None]] = [
        (_JSON_QUOTED, "string"),
        (_SINGLE_QUOTED, "'"),
        (_OTHER_QUOTED, None),
    ]
    for form, quoting in quoted_forms:
        quoted = form.match(text, start)
        if quoted and _is_bounded(quoted["value"]):
            return Span(*quoted.span("value"), quoting=quoting)

    opening = _OPENING_QUOTE.match(text, start)
    if opening:  # This quote is never closed, so it says nothing of the value's end.
        start = opening.end()
        forms = [_PEM]
        if may_be_cut:
            forms.append(_REST_OF_TEXT)
    for form in [*forms, _WORD]:
        found = form.match(text, start)
        if found and (form is not _REST_OF_LINE or _is_bounded(found["value"])):
            return Span(*found.span("value"))
    return None


def _element_at(text: str, start: int) -> Span | None:
    element = _ELEMENT.match(text, start)
    if element is None:
        return None
    if element["data"] is None:
        return Span(*element.span("value"))
    return Span(*element.span("data"))


def _is_bounded(value: str) -> bool:
    """Tells a secret from a stretch of text, or from the statements after a semicolon."""
    if _MASKED_FIRST_WORD.match(value):
        return False
    has_one_space_at_most = " " not in value.partition(" ")[2]
    is_phrase = len(value) <= MAX_PHRASE and not _STATEMENT.search(value)
    return has_one_space_at_most or is_phrase or bool(_PEM.match(value))
