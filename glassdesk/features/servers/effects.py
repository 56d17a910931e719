"""Suggests whether a tool only reads, where its server does not say. A suggestion holds once an admin confirms it."""

import re
from dataclasses import dataclass

from glassdesk.core.arguments import properties_of
from glassdesk.core.i18n import _
from glassdesk.core.tools import Effect, Tool, in_words

_READS = re.compile(
    "get|read|retrieve|fetch|show|view|describe|lookup|look|list|search|find|query|count|calculate|inspect|browse|"
    "compare|explain|preview|whoami"
)
# One of these makes a name doubtful wherever it stands, as in `get_or_create` and `mark_as_read`.
_WRITES = re.compile(
    "create|update|set|edit|modify|patch|put|write|save|upsert|replace|rename|add|append|insert|send|make|delete|"
    "remove|cancel|move|assign|approve|reject|mark|clear|reset|execute|exec|upload|publish|drop|submit|apply|generate"
)
# These are verbs at the start of a name, and often nouns further on, as in `get_refund`.
_ACTIONS = re.compile(
    "post|pay|refund|transfer|return|exchange|book|run|merge|close|archive|restore|start|stop|change|deduct|reply|"
    "copy|import|export|download|enable|disable|push|commit|order|buy|sell"
)
_STATEMENTS = re.compile(r"\b(sql|graphql|cypher|statement|command|script)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Suggestion:
    tool: Tool
    effect: Effect
    reason: str


def suggest_effect(tool: Tool) -> Suggestion:
    """Suggests a read only if the tool's name or description begins as one, and nothing speaks against that."""
    words = re.findall("[a-z]+", in_words(tool.name).lower())
    changing = [word for word in words if _WRITES.fullmatch(word)]
    verbs = [word for word in words if _READS.fullmatch(word) or _ACTIONS.fullmatch(word)]
    begins_with_an_action = bool(verbs and _ACTIONS.fullmatch(verbs[0]))
    joins_verbs = len(verbs) > 1 and ("and" in words or "or" in words)
    if not changing and (begins_with_an_action or joins_verbs):
        changing = [word for word in verbs if _ACTIONS.fullmatch(word)]
    if changing:
        return Suggestion(tool, "write", _("Its name has “%(word)s”.", word=changing[0]))
    if _may_run_statements(tool, words):
        return Suggestion(tool, "write", _("It takes a statement, which might change anything."))
    first_word = _find_first_word(tool.description)
    if _WRITES.fullmatch(first_word):
        return Suggestion(tool, "write", _("Its description begins with “%(word)s”.", word=first_word))
    if verbs:
        return Suggestion(tool, "read", _("Its name has “%(word)s”.", word=verbs[0]))
    if _READS.fullmatch(first_word):
        return Suggestion(tool, "read", _("Its description begins with “%(word)s”.", word=first_word))
    return Suggestion(tool, "write", _("Neither its name nor its description says that it only reads."))


def _may_run_statements(tool: Tool, words: list[str]) -> bool:
    arguments = " ".join(map(in_words, properties_of(tool.schema)))
    if re.search(r"\b(sql|command|script|method)\b", arguments, re.IGNORECASE):
        return True
    return "query" in words and "read" not in words and bool(_STATEMENTS.search(tool.description))


def _find_first_word(description: str) -> str:
    """Returns a description's first word, as in an order: "Lists" gives "list"."""
    word = "".join(re.findall("[a-z]+", description[:100].lower())[:1])
    return re.sub("(?<=ch)es$|s$", "", word)
