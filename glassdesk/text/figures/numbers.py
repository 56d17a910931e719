"""Reads amounts and counts, and works out which values each may be a rounding of."""

import re
from decimal import Decimal

from glassdesk.text.figures import units
from glassdesk.text.figures.dates import day
from glassdesk.text.figures.mentions import START, Amount, Fact, Kind, Mention, Rule, before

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
    """12.450 is twelve and a bit in London and twelve thousand in Berlin."""
    digits = digits.replace(" ", "").replace("'", "")
    if re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", digits):
        return [Decimal(digits), Decimal(digits.replace(".", ""))]
    if re.fullmatch(r"[1-9][0-9]{0,2}(?:,[0-9]{2,3})*,[0-9]{3}", digits) or digits.rfind(".") > digits.find(",") >= 0:
        return [Decimal(digits.replace(",", ""))]
    if "," in digits or digits.count(".") > 1:
        return [Decimal(digits.replace(".", "").replace(",", "."))]
    return [Decimal(digits)]


def _power(match: re.Match[str] | None, kind: Kind) -> int:
    if not match:
        return 0
    if match["cjk"]:
        return units.CJK_POWERS.get(match["cjk"], 0)
    if match["scale"] == "m" and kind != "money":  # metres or minutes
        return 0
    return units.POWERS[match["scale"].strip().lower().removesuffix("s")] if match["scale"] else 0


def _compound(match: re.Match[str]) -> Decimal:
    """1億2,800万 and 1万2450. Its exponent is that of the last term, which tells how exact it is."""
    total = Decimal(0)
    for digits, scale in _CJK_TERM.findall(match["digits"] + match["cjk"]):
        term = Decimal(re.sub(r"[^0-9.]|\.(?=.*\.)", "", digits)).scaleb(units.CJK_POWERS.get(scale, 0))
        total = total + term if total else term
    return total


def _values(match: re.Match[str], kind: Kind, upper: re.Match[str] | None) -> list[Decimal]:
    if match["cjk"] and match["cjk"] not in units.CJK_POWERS:
        return [_compound(match)]
    values, power = _values_of(match["digits"]), _power(match, kind)
    if power or kind == "percent" or match["currency"] in ("$", "£"):
        values = values[:1]
    return [value.scaleb(power or _power(upper, kind)) for value in values]


def _kind(match: re.Match[str], upper: re.Match[str] | None) -> Kind:
    if match["currency"] or match["later"]:
        return "money"
    for kind in units.UNITS:
        if match[kind]:
            return kind
    if upper and upper["percent"]:
        return "percent"
    if match[0].isdigit() and units.LABEL.search(before(match)):
        return "label" if before(match).endswith("#") else "plain"
    return "count" if match[0].isdigit() and units.PLURAL.match(match.string, match.end()) else "plain"


def _is_over(match: re.Match[str]) -> bool:
    is_inside = "多" in match[0] or "余" in match[0]
    return is_inside or bool(units.OVER.search(before(match)) or units.OVER_AFTER.match(match.string, match.end()))


def _slack(match: re.Match[str], value: Decimal, kind: Kind) -> tuple[Decimal, Decimal]:
    """How far below and above the written value the true one may lie."""
    step, nothing = _step(value), Decimal(0)
    loose_step = step if step < 1 else _step(value.normalize())  # with "about", the zeros of 12,000 are not meant
    if _is_over(match):
        return nothing, min(loose_step, value / 10)
    if units.UNDER.search(before(match)):
        return min(loose_step, value / 10), nothing
    if units.ABOUT.search(before(match)) or units.ABOUT_AFTER.match(match.string, match.end()):
        reach = min(loose_step / 2, value / (10 if loose_step > 1 else 5))
    elif step == 1 and (kind in ("count", "label") or (kind == "plain" and value < 100)):
        reach = nothing
    else:
        reach = min(step / 2, value / (5 if kind in ("percent", "measure") else 20))
    return reach, reach


def _step(value: Decimal) -> Decimal:
    return Decimal(1).scaleb(int(value.as_tuple().exponent))


def _other_readings(match: re.Match[str], kind: Kind) -> tuple[Fact, ...]:
    """A bare number may be a year, a day of the month, or an id without its prefix."""
    digits = match["digits"]
    if not digits.isdigit() or match[0] != digits + (match["suffix"] or ""):
        return ()
    if match["suffix"] in ("日", "号", *_ORDINALS):
        return (day(None, None, int(digits)),)
    year = (day(int(digits), None, None),) if len(digits) == 4 else ()
    is_named = units.LABEL.search(before(match)) and not units.PLURAL.match(match.string, match.end())
    return (*year, ("tail", int(digits))) if is_named or (kind == "plain" and len(digits) > 3) else year


def _upper_end(match: re.Match[str]) -> re.Match[str] | None:
    """In 1.2-1.5M and 10-15%, the second number's scale and unit are also the first's."""
    upper = _RANGE.match(match.string, match.end()) if match.end() == match.end("digits") else None
    return upper if upper and _values_of(match["digits"])[0] < _values_of(upper["digits"])[0] else None


def _stated(match: re.Match[str]) -> Mention:
    upper = _upper_end(match)
    kind = _kind(match, upper)
    facts = _other_readings(match, kind)
    if match["suffix"] in _ORDINALS and before(match).endswith("the ") and _DAY_ENDS.match(match.string, match.end()):
        return Mention(*match.span(), facts)
    if match["suffix"] in _ORDINALS or before(match).endswith(("第", "第 ")):
        return Mention(*match.span(), doubtful=True)
    sign = -1 if match["inner"] or match["sign"] in ("-", "–", "▲") or before(match).endswith(units.MINUS) else 1
    amounts = tuple(Amount(value * sign, kind) for value in _values(match, kind, upper))
    phone = (("id", match[0]),) if len(match[0]) > 8 and match[0].isdigit() else ()
    return Mention(*match.span(), (*facts, *phone), amounts, includes=phone)


def _claimed(match: re.Match[str]) -> Mention:
    mention, amounts = _stated(match), []
    for value, kind, _ in mention.amounts:
        below, above = _slack(match, abs(value), kind)
        rounds = (value - below, value + above) if value >= 0 else (value - above, value + below)
        amounts.append(Amount(value, kind, rounds))
    return mention._replace(amounts=tuple(amounts))


IN_SOURCE: Rule = (_NUMBER, _stated)
IN_ANSWER: Rule = (_NUMBER, _claimed)
