"""Reads amounts and counts, and works out which values each may be a rounding of."""

import re
from decimal import Decimal

from glassdesk.text.figures import units
from glassdesk.text.figures.dates import date_fact
from glassdesk.text.figures.mentions import START, Amount, Fact, Kind, Mention, Rule, text_before

_DIGITS = (
    r"(?:[1-9][0-9]{0,2}(?:(?:,[0-9]{3}){1,6}|(?:'[0-9]{3}){1,6})(?:\.[0-9]{1,18})?"
    r"|[1-9][0-9]?(?:,[0-9]{2}){1,6},[0-9]{3}(?:\.[0-9]{1,18})?"
    r"|[1-9][0-9]{0,2}(?:(?:\.[0-9]{3}){2,6}(?:,[0-9]{1,9})?|\.[0-9]{3},[0-9]{1,9})"
    r"|[1-9][0-9]{0,2}(?:(?: [0-9]{3}){1,6}(?:[.,][0-9]{1,9})?)"
    r"|[0-9]{1,18}\.[0-9]{1,20}|(?<![0-9],)[0-9]{1,18},[0-9]{1,4}(?![,.][0-9])"
    r"|[0-9]{1,18}|(?<![^ (])\.[0-9]{1,9})(?![0-9])"
)
_CJK = f"(?:{'|'.join(sorted(units.CJK_POWERS, key=len, reverse=True))})(?![米克瓦])"
_UNIT = "|".join(rf"(?P<{kind}>{spellings})" for kind, spellings in units.UNITS.items())
# A hyphen that follows a word or a figure joins a range.
_NUMBER = re.compile(
    rf"(?=[-+–▲$€£¥₹₩.0-9A-Z])(?P<sign>(?<![0-9A-Za-z%°℃\0-])[-+–▲])?"
    rf"(?:{START}(?P<currency>{units.CURRENCY_BEFORE}) ?(?P<inner>-)?|(?<=[0-9kKM])(?P<later>[$€£¥]))?"
    rf"(?<![0-9])(?P<digits>{_DIGITS})"
    rf"(?:\*{{0,2}}(?:(?P<scale>{units.SCALE})|[ 多余]?"
    rf"(?P<cjk>{_CJK}(?:[0-9][0-9,]{{0,4}}{_CJK}){{0,4}}(?:{_DIGITS})?)))?"
    rf"(?:[多余]? ?(?:{_UNIT})(?![A-Za-z])|(?P<suffix>[A-Za-z]{{1,8}}(?![A-Za-z0-9])|年度?|[日号]))?"
)
_CJK_TERM = re.compile(rf"([0-9][0-9,.]*)({_CJK})?")
_RANGE = re.compile(
    rf"(?: ?[-–~〜至到] ?| to )[$€£¥]?(?P<digits>{_DIGITS})"
    rf"(?:(?P<scale>{units.SCALE})|(?P<cjk>{_CJK})| ?(?P<percent>%))"
)
_DAY_ENDS = re.compile(r"(?! [a-z])| (?:at|and|to|or)\b")  # "on the 5th", but not "the 5th largest"
_ORDINALS = ("st", "nd", "rd", "th")


def _values_of(digits: str) -> list[Decimal]:
    """Returns what the digits may mean. 12.450 is twelve and a bit in London and twelve thousand in Berlin."""
    digits = digits.replace(" ", "").replace("'", "")
    if re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", digits):
        return [Decimal(digits), Decimal(digits.replace(".", ""))]
    has_point_after_comma = "," in digits and digits.rfind(".") > digits.find(",")
    if has_point_after_comma or re.fullmatch(r"[1-9][0-9]{0,2}(?:,[0-9]{2,3})*,[0-9]{3}", digits):
        return [Decimal(digits.replace(",", ""))]
    if "," in digits or digits.count(".") > 1:
        return [Decimal(digits.replace(".", "").replace(",", "."))]
    return [Decimal(digits)]


def _power_of(match: re.Match[str] | None, kind: Kind) -> int:
    """Returns the power of ten that the word after a number stands for, as 6 for "million"."""
    if not match:
        return 0
    if match["cjk"]:
        return units.CJK_POWERS.get(match["cjk"], 0)
    if match["scale"] == "m" and kind != "money":  # metres or minutes
        return 0
    if not match["scale"]:
        return 0
    return units.POWERS[match["scale"].strip().lower().removesuffix("s")]


def _add_up_terms(match: re.Match[str]) -> Decimal:
    """Adds up a number such as 1億2,800万 or 1万2450. Its exponent is the last term's, and tells how exact it is."""
    total = Decimal(0)
    for digits, scale in _CJK_TERM.findall(match["digits"] + match["cjk"]):
        term = Decimal(re.sub(r"[^0-9.]|\.(?=.*\.)", "", digits)).scaleb(units.CJK_POWERS.get(scale, 0))
        total = total + term if total else term
    return total


def _scaled_values_of(match: re.Match[str], kind: Kind, upper: re.Match[str] | None) -> list[Decimal]:
    if match["cjk"] and match["cjk"] not in units.CJK_POWERS:
        return [_add_up_terms(match)]
    values = _values_of(match["digits"])
    power = _power_of(match, kind)
    if power or kind == "percent" or match["currency"] in ("$", "£"):
        values = values[:1]
    return [value.scaleb(power or _power_of(upper, kind)) for value in values]


def _kind_of(match: re.Match[str], upper: re.Match[str] | None) -> Kind:
    if match["currency"] or match["later"]:
        return "money"
    for kind in units.UNITS:
        if match[kind]:
            return kind
    if upper and upper["percent"]:
        return "percent"
    if not match[0].isdigit():
        return "plain"
    before = text_before(match)
    if units.LABEL.search(before):
        return "label" if before.endswith("#") else "plain"
    if units.PLURAL.match(match.string, match.end()):
        return "count"
    return "plain"


def _is_over(match: re.Match[str]) -> bool:
    is_inside = "多" in match[0] or "余" in match[0]
    return is_inside or bool(units.OVER.search(text_before(match)) or units.OVER_AFTER.match(match.string, match.end()))


def _slack_of(match: re.Match[str], value: Decimal, kind: Kind) -> tuple[Decimal, Decimal]:
    """Returns how far below and above the written value the true one may lie."""
    step = _step_of(value)
    nothing = Decimal(0)
    # After a word such as "about", the zeros of 12,000 are not meant exactly.
    loose_step = step if step < 1 else _step_of(value.normalize())
    if _is_over(match):
        return nothing, min(loose_step, value / 10)
    if units.UNDER.search(text_before(match)):
        return min(loose_step, value / 10), nothing
    if units.ABOUT.search(text_before(match)) or units.ABOUT_AFTER.match(match.string, match.end()):
        limit = value / 10 if loose_step > 1 else value / 5
        reach = min(loose_step / 2, limit)
    elif step == 1 and (kind in ("count", "label") or (kind == "plain" and value < 100)):
        reach = nothing
    elif kind in ("percent", "measure"):
        reach = min(step / 2, value / 5)
    else:
        reach = min(step / 2, value / 20)
    return reach, reach


def _step_of(value: Decimal) -> Decimal:
    """Returns the value of one in the last place that is written."""
    return Decimal(1).scaleb(int(value.as_tuple().exponent))


def _other_readings_of(match: re.Match[str], kind: Kind) -> tuple[Fact, ...]:
    """Returns what else a bare number may be: a year, a day of the month, or an id without its prefix."""
    digits = match["digits"]
    if not digits.isdigit() or match[0] != digits + (match["suffix"] or ""):
        return ()
    if match["suffix"] in ("日", "号", *_ORDINALS):
        return (date_fact(None, None, int(digits)),)
    facts = []
    if len(digits) == 4:
        facts.append(date_fact(int(digits), None, None))
    is_named = units.LABEL.search(text_before(match)) and not units.PLURAL.match(match.string, match.end())
    if is_named or (kind == "plain" and len(digits) > 3):
        facts.append(("tail", int(digits)))
    return tuple(facts)


def _find_upper_end(match: re.Match[str]) -> re.Match[str] | None:
    """Finds the end of the range that a number begins.

    In 1.2-1.5M and 10-15%, the second number's scale and unit are also the first's.
    """
    if match.end() != match.end("digits"):
        return None
    upper = _RANGE.match(match.string, match.end())
    if upper and _values_of(match["digits"])[0] < _values_of(upper["digits"])[0]:
        return upper
    return None


def _read_in_source(match: re.Match[str]) -> Mention:
    """Reads a number exactly as it is written."""
    upper = _find_upper_end(match)
    kind = _kind_of(match, upper)
    facts = _other_readings_of(match, kind)
    before = text_before(match)
    is_ordinal = match["suffix"] in _ORDINALS
    if is_ordinal and before.endswith("the ") and _DAY_ENDS.match(match.string, match.end()):
        return Mention(*match.span(), facts)
    if is_ordinal or before.endswith(("第", "第 ")):
        return Mention(*match.span(), doubtful=True)
    is_negative = match["inner"] or match["sign"] in ("-", "–", "▲") or before.endswith(units.MINUS)
    sign = -1 if is_negative else 1
    amounts = tuple(Amount(value * sign, kind) for value in _scaled_values_of(match, kind, upper))
    phone: tuple[Fact, ...] = ()
    if len(match[0]) > 8 and match[0].isdigit():
        phone = (("id", match[0]),)
    return Mention(*match.span(), (*facts, *phone), amounts, includes=phone)


def _read_in_answer(match: re.Match[str]) -> Mention:
    """Reads a number with the range of values that it may be a rounding of."""
    mention = _read_in_source(match)
    amounts = []
    for value, kind, _rounds in mention.amounts:
        below, above = _slack_of(match, abs(value), kind)
        if value < 0:
            below, above = above, below
        amounts.append(Amount(value, kind, (value - below, value + above)))
    return mention._replace(amounts=tuple(amounts))


IN_SOURCE: Rule = (_NUMBER, _read_in_source)
IN_ANSWER: Rule = (_NUMBER, _read_in_answer)
