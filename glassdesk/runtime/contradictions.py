"""Tells from their wording whether a new fact outdates an old one.

It errs towards keeping both: "allergic to nuts" must not replace "allergic to fish". What wording cannot tell, the
model can, by naming the memory that a fact replaces.
"""

import re
import unicodedata
from functools import lru_cache

from glassdesk.inference.lexical import NEGATION

# What a person has one of at a time.
_PEOPLE = "manager|boss|supervisor|assistant|经理|上司|主管|老板|マネージャー"
_THINGS = (
    "name|title|role|job|team|department|region|territory|office|desk|address|email|number|id|code|zone|timezone|budget"
    "|quota|deadline|language|currency|birthday|city|employer|company|名字|姓名|职位|部门|团队|区域|地区|办公室|地址|邮箱|电话"
    "|号|号码|时区|预算|生日|名前|役職|部署|チーム|地域|エリア|オフィス|勤務地|住所|アドレス|予算|誕生日"
)
_CHOICES = "favou?rite |preferred |default |最喜欢的|最爱的|好きな"
_SOME = "[^,.;、。]{0,30}?"
_TOPIC = rf"(?P<topic>(?:{_CHOICES}){_SOME}|{_SOME}(?<![a-z])(?:{_PEOPLE}|{_THINGS}))"
_SELF = r"(?:(?:i|we|(?:the )?user) )?(?:am |is |are |have |has )?"
# Each finds a topic and its value. Without a topic, it is where the user lives.
_FRAMES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:my|our|(?:the )?user's) {_TOPIC} (?:is|(?:has )?(?:moved|changed)(?: to)?) (?P<value>.+)",
        rf"{_SELF}(?P<topic>works? (?:at|for)|reports? to|based in) (?P<value>.+)",
        rf"{_SELF}(?:lives? in|moved to) (?P<value>(?-i:[A-Z]).*)",
        rf"(?:我们?|用户)的?{_TOPIC}(?:是|在|改为|改成|换成)(?P<value>.+)",
        r"(?:我们?|用户)(?:住在|搬到了?)(?P<value>.+)",
        rf"(?:私|僕|ユーザー)の{_TOPIC}は(?P<value>.+)",
        r"(?:(?:私|僕|ユーザー)は)?(?P<value>[^、。はが]+)に(?:住んでい?(?:ます|る)|引っ越しました)",
    )
]
_FILLER = re.compile(
    r"(?i) ?\b(?:now|currently|actually|from now on|any ?more|does|do)\b,?|现在|目前|今は|現在は?|です"
)
# Several facts in one, or a remark on a thing and not its value.
_REMARK = re.compile(
    r"[,.;] |[;。、]|,\D| (?:and|but|on|when|if) |^not |[人的]$|[しなよ良多悪]い$|休假|出差|休暇|出張|アレルギー"
)


def outdates(new: str, old: str) -> bool:
    (new_words, new_frame), (old_words, old_frame) = _reading_of(new), _reading_of(old)
    return new_words == old_words or (new_frame is not None and new_frame == old_frame)


@lru_cache(10_000)
def _reading_of(text: str) -> tuple[str, tuple[str, str] | None]:
    """Its letters without any negation, and its frame."""
    text = re.sub(r"(?i)\bi'm ", "I am ", unicodedata.normalize("NFKC", text).replace("’", "'"))
    text = _FILLER.sub("", text).strip(".!。 ")
    found = next(filter(None, (pattern.fullmatch(text) for pattern in _FRAMES)), None)
    return "".join(NEGATION.sub("", text.casefold()).split()), _frame_of(found) if found else None


def _frame_of(found: re.Match[str]) -> tuple[str, str] | None:
    """What the fact is about, and the kind of its value."""
    topic, value = found.groupdict().get("topic", "home").casefold().strip(), found["value"].strip()
    # Of a person only a name is the value: not "strict", nor "in Tokyo".
    if _REMARK.search(value) or (re.search(f"(?:{_PEOPLE})$", topic) and value[:1].islower()):
        return None
    value = re.sub(r"^(?:in|at) (?:the )?|^the ", "", value)
    kind = "address" if "@" in value else "figure" if re.search(r"\d", value) else str(value[:1].islower())
    return re.sub(r"(?<=o)u(?=r)|s(?= (?:at|for|to)$)", "", topic), kind  # favourite colour, favorite color
