"""Tells from their wording whether a new fact outdates an old one.

It errs towards keeping both: "allergic to nuts" must not replace "allergic to fish". What wording cannot tell, the
model can, by naming the memory that a fact replaces.
"""

import re
import unicodedata
from functools import lru_cache

_SELF = r"(?:(?:i|we|(?:the )?user) )?"
# Each finds something that has one value at a time, and that value.
_FRAMES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?:my|our|(?:the )?user's) (?P<topic>[^,.;]{1,60}?) (?:is|(?:has )?(?:moved|changed)(?: to)?) (?P<value>.+)",
        rf"{_SELF}(?P<topic>live|work|report)s? (?P<how>in|at|for|to) (?P<value>.+)",
        rf"{_SELF}(?:am |is |are )?(?P<topic>based) in (?P<value>.+)",
        r"(?:please )?(?P<topic>call) me (?P<value>.+)",
        r"(?:我们?|用户)(?:的|(?=最))(?P<topic>[^,。;]{2,20}?)(?:是|改为|改成|换成)(?P<value>.+)",
        r"(?:我们?|用户)(?P<topic>住在|叫|的[^,。;]{1,20}?在)(?P<value>.+)",
        r"(?:私|僕|ユーザー)の(?P<topic>[^、。]{1,20}?)は(?P<value>.+)",
        r"(?:(?:私|僕|ユーザー)は)?(?P<value>[^、。はが]+)に(?P<topic>住んで)い?(?:ます|る)",
    )
]
_FILLER = re.compile(r"(?i) ?\b(?:now|currently|actually|from now on|any ?more|does|do)\b,?|现在|目前|今は|現在は?")
_NEGATION = re.compile(r"\b(?:not|never|no longer|don't|doesn't)\b|n't\b|不再|不|没")
# One can have several of these.
_ONE_OF_MANY = re.compile(
    r"(?:colleague|friend|client|customer|supplier|project|child|son|daughter|brother|sister|hobby|allergy"
    r"|同事|朋友|客户|供应商|项目|孩子|爱好|同僚|友人|友達|顧客|取引先|趣味)$"
)
# Only of these is a common word the value. Of a person or a thing it is a remark: "my manager is strict".
_PROPERTY = re.compile(r"favorite|preferred|default|usual|\b(?:name|title|role|team|department|region|format|diet)$")
_REMARK = re.compile(r"[,.;] |[;。、]|,\D| (?:and|but|on|when|if) |^not |[中い](?:です)?$|^(?:休假|出差)")


def outdates(new: str, old: str) -> bool:
    (new_words, new_frame), (old_words, old_frame) = _reading_of(new), _reading_of(old)
    return new_words == old_words or (new_frame is not None and new_frame == old_frame)


@lru_cache(10_000)
def _reading_of(text: str) -> tuple[str, tuple[object, ...] | None]:
    """Its letters without any negation, and its frame."""
    text = re.sub(r"(?i)\bi'm ", "I am ", unicodedata.normalize("NFKC", text).replace("’", "'"))
    text = _FILLER.sub("", text).strip(".!。 ")
    return "".join(_NEGATION.sub("", text.casefold()).split()), _frame_of(text)


def _frame_of(text: str) -> tuple[object, ...] | None:
    """What the fact is about, and the kind of its value. A text that says more than one thing has none."""
    for place, pattern in enumerate(_FRAMES):
        if found := pattern.fullmatch(text):
            topic = found["topic"].casefold().strip().replace("our", "or")  # favourite colour, favorite color
            value = re.sub(r"^(?:in|at) (?:the )?|^the ", "", found["value"].strip())
            kind = "address" if "@" in value else "figure" if re.search(r"\d", value) else value[:1].islower()
            is_remark = _REMARK.search(value) or (kind is True and place == 0 and not _PROPERTY.search(topic))
            return (
                None if is_remark or _ONE_OF_MANY.search(topic) else (place, topic, found.groupdict().get("how"), kind)
            )
    return None
