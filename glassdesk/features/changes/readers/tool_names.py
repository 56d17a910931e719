"""Tells from a tool's name what it does, and to what: `jira_update_issue`, `getProduct`, `customers.retrieve`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from glassdesk.core.tools import Tool
from glassdesk.features.changes.readers.names import word_set, words_of

GETS = word_set("get read retrieve fetch show view describe lookup look load open inspect")
LISTS = word_set("list search find query")
SETS = word_set("update set edit modify patch put write save upsert change replace rename")
ADDS = word_set("add append attach")
# What these make has no record before the write.
CREATES = word_set(
    "create insert new send post make generate clone copy duplicate fork upload import export reply submit "
    "register invite book run execute convert download"
)
# These change a record in some other way.
ACTS = word_set(
    "delete remove cancel close reopen archive restore move assign approve reject enable disable refund void pay "
    "deduct adjust merge transition mark clear reset start stop transfer return exchange publish drop"
)
VERBS = GETS | LISTS | SETS | ADDS | CREATES | ACTS
# These say nothing of which thing is meant.
FILLERS = word_set(
    "a an the by of for to from in on with and or api tool mcp v id key one single specific detail info "
    "information full batch bulk multiple many all existing text content"
)


@dataclass(frozen=True)
class ToolName:
    verb: str
    nouns: frozenset[str]


def find_prefix(tools: Sequence[Tool]) -> str:
    """Returns the word that most of a server's tools begin with, such as its maker's name, or "" if there is none."""
    firsts = Counter(word for tool in tools for word in words_of(tool.name)[:1])
    for word, count in firsts.most_common(1):
        if word not in VERBS and count >= max(2, 0.8 * len(tools)):
            return word
    return ""


def parse_name(name: str, prefix: str = "") -> ToolName:
    words = words_of(name)
    verbs = [word for word in words if word in VERBS]
    verb = verbs[0] if verbs else ""
    if verb in CREATES | LISTS and not SETS.isdisjoint(verbs) and ("or" in words or words[-1] in SETS):
        verb = "update"  # as in `create_or_update_file` and `post_update`
    # `get_cards_by_list_id` lists cards, and gives no list's record.
    if verb in GETS and "by" in words and words[0] != "by":
        words = words[: words.index("by")]
        if words[-1] not in FILLERS and f"{words[-1]}s" in name.lower():
            verb = "list"
    verb_words = {verb}
    if "or" in words:
        verb_words.update(verbs)
    nouns = frozenset(word for word in words if word not in verb_words | FILLERS and not word.isdigit())
    return ToolName(verb, nouns - {prefix} or nouns)
