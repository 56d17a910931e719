"""Lists the words around a number that tell its size, its kind and how exactly it is meant."""

import re

from glassdesk.text.figures.mentions import Kind

CURRENCY_CODES = "USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|CAD|AUD|HKD|SGD|KRW|BRL|SEK"
CURRENCY_BEFORE = rf"(?:US|HK|NT|[ACRS])?\$|[€£¥₹₩]|{CURRENCY_CODES}|Rs\.?"

CJK_POWERS = {"百": 2, "千": 3, "万": 4, "萬": 4, "百万": 6, "千万": 7, "億": 8, "亿": 8, "万亿": 12, "兆": 12}
POWERS = {"k": 3, "thousand": 3, "lakh": 5, "m": 6, "mn": 6, "mio": 6, "million": 6, "millionen": 6, "cr": 7}
POWERS |= {"crore": 7, "b": 9, "bn": 9, "mrd": 9, "billion": 9, "trillion": 12}
SCALE = (
    r"(?:[kKMB]|m|bn|mn| ?(?ai:thousand|lakhs?|crores?|cr|million(?:s|en)?|mio|mrd|billions?|bn|trillion))(?![A-Za-z])"
)

UNITS: dict[Kind, str] = {
    "percent": r"\\?%|percent(?:age points?)?|per cent|Prozent|pp|パーセント|个百分点",
    "money": rf"[€£$¥](?! ?[0-9])|{CURRENCY_CODES}|(?:US )?dollars?|[Ee]uros?|yen|yuan|rupees"
    r"|美元|欧元|日元|[元円块]|米?ドル|ユーロ",
    "measure": r"°[CF]?|[℃℉度]|degrees?|km/h|m/s|mph|k[gm]|kWh|[mc]m|[KMGT]B|ms|lbs?|miles|tons?|tonnes?|lit(?:re|er)s?"
    r"|(?:hour|minute|second|day)s?|公里|公斤|千克|千米|小时|分钟|時間|日間|[天秒]|キロ",
    "count": "[个個件台笔单條条张張名人位次回本枚点箱份家社项套部款つ]",
}

MINUS = ("minus ", "零下", "氷点下", "マイナス", "负")

_HEDGE_GAP = r"[ *_]{0,4}\Z"
ABOUT = re.compile(
    r"(?i)(?:\b(?:about|around|roughly|approximately|approx\.?|some|nearly|almost|close to"
    rf"|circa|ca\.|rund|etwa|environ)|[~≈约約近]|大概|およそ|ほぼ){_HEDGE_GAP}"
)
OVER = re.compile(rf"(?i)(?:\b(?:over|more than|above|über)|超过|超過){_HEDGE_GAP}")
UNDER = re.compile(rf"(?i)(?:\b(?:under|less than|below|knapp)|不到|不足){_HEDGE_GAP}")
ABOUT_AFTER = re.compile(r"\**(?:左右|前後|程度|ほど|くらい|ぐらい)")
OVER_AFTER = re.compile(r"\**(?:\+|以上|超|余|多)")

LABEL = re.compile(
    r"(?i)(?:#|\b(?:id|no\.|number|ticket|order|invoice|issue|room|account|case|customer|employee)|号|號)[: *]{0,4}\Z"
)
PLURAL = re.compile(r"\** (?!(?:is|was|has|as|plus|less|vs|across)\b)(?:[a-z]{2,12} )??(?:[a-z]{2,20}s|people)\b")

_KEYS: dict[Kind, str] = {
    "label": "id|zip|code|phone",
    "count": "count|qty|quantity|stock|units|headcount|seats",
    "percent": "percent|pct|percentage",
    "money": "price|cost|revenue|salary|fee|usd|eur|cents",
}
_KINDS = {word: kind for kind, words in _KEYS.items() for word in words.split("|")}
_KEY_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")


def last_word(key: str) -> str:
    words: list[str] = _KEY_WORD.findall(key[-40:])
    if not words:
        return ""
    return words[-1].lower()


def kind_of_field(word: str) -> Kind:
    return _KINDS.get(word, "plain")
