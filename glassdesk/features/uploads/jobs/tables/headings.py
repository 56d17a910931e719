"""Tells from a column's name, such as order_date, what kind of figures stand under it."""

import re

_MEASURE = re.compile(
    r"(?:^|_)(?:per|by|pro|por|total|sum|amount|balance|value|price|cost|revenue|count|qty|quantity|betrag|umsatz)"
    r"(?:_|$)"
)
_EVENTS = "created|updated|modified|ordered|shipped|delivered|received|opened|closed|issued|posted|started|ended|due"
_DATE = re.compile(rf"^(?:date|datum|fecha)_|^day$|(?:^|_)(?:{_EVENTS})_(?:at|on)$")
_ENDS_IN_DATE = re.compile(r"(?:(?:^|_)(?:date|fecha)|datum|日期|日付)(?:_\d)?$")
_UP_TO_DATE = re.compile(r"(?<!valid)(?<!effective)_(?:to|till|on|at|of|per|by)_date")
_ID = re.compile(
    r"(?:^|_)(?:id|code|account|acct|konto|sku|zip|postcode|plz|version|ref|reference|section|wbs)$"
    r"|_(?:no|nr|num|number)$|(?:nummer|编号|编码|代码|科目|番号|コード)$"
)
_GROUP = re.compile(r"(?:fiscal_|calendar_)?(?:year|quarter|month|week)|jahr|年[度份]?|月|no|nr|order|invoice|customer")
_DURATION = re.compile(r"(?:^|_)(?:duration|worked|hours|elapsed|spent|overtime|break)(?:_|$)|dauer|stunden|时长|工时")


def is_duration(name: str) -> bool:
    return bool(_DURATION.search(name))


def is_date(name: str) -> bool:
    """Says whether the column's whole numbers may be a spreadsheet's days, or dates such as 20240131."""
    if _ENDS_IN_DATE.search(name):
        return not _UP_TO_DATE.search(name)
    return bool(_DATE.search(name)) and not _MEASURE.search(name)


def is_id(name: str) -> bool:
    return bool(_ID.search(name)) and not _MEASURE.search(name)


def is_measure(name: str) -> bool:
    return bool(_MEASURE.search(name))


def is_key(name: str) -> bool:
    """Says whether the column's figures identify or group the rows, so that nobody adds them up."""
    return is_id(name) or is_date(name) or bool(_GROUP.fullmatch(name))
