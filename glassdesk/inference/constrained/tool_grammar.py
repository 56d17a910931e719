"""Describes what the model can choose from: as text for the model, and as the JSON schema that its reply must fit."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from glassdesk.core.arguments import properties_of
from glassdesk.inference.prompt import Function

# These are the kinds of reply in words, which the model chooses as it would a tool.
REPLY = "reply"
ASK = "ask_user"
DECLINE = "no_such_tool"
MAX_CALLS = 4
# With no more tools than this, there is time to read more about their arguments.
FEW = 5
_TEXT = {"type": "string"}
NO_PARAMETERS = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}

# With a server's tools gone, a small model takes any other tool, unless the server is still there to choose.
_UNAVAILABLE_LINE = (
    "- {name}_unavailable: Use for anything about {name}. Tell the user that {name} is switched off or down."
)
# llama.cpp turns a schema into a grammar, which would bend a value to fit.
_HARD_FOR_GRAMMARS = {"pattern", "format", "minLength", "maxLength", "minItems", "maxItems", "minimum", "maximum"}


class ToolGrammar:
    """A grammar names the tools, and makes the schemas that hold the model to a choice among them.

    It omits the server from a tool's name where it can, since the first word that the model writes decides.
    """

    def __init__(self, functions: Sequence[Function], unavailable: Sequence[str], language: str) -> None:
        self.unavailable = unavailable
        self._language = language
        self.reply_kinds = [REPLY, ASK, DECLINE, *(f"{name}_unavailable" for name in unavailable)]
        self._uses = Counter([*self.reply_kinds, *(_short_name_of(function["name"]) for function in functions)])
        self.functions = {self.name_of(function["name"]): function for function in functions}

    def name_of(self, alias: str) -> str:
        short_name = _short_name_of(alias)
        if self._uses[short_name] > 1:
            return alias
        return short_name

    def restate(self, alias: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """Returns a past call as the model would write it. Code may have given arguments to a tool that shows none."""
        name = self.name_of(alias)
        if name in self.functions and self.functions[name]["parameters"] == NO_PARAMETERS:
            return {name: {}}
        return {name: arguments}

    def __str__(self) -> str:
        in_full = len(self.functions) <= FEW
        lines = [_describe_tool(name, function, in_full) for name, function in self.functions.items()]
        lines += [_UNAVAILABLE_LINE.format(name=name) for name in self.unavailable]
        return "\n".join(lines) or "None."

    def schema(self, tools: Collection[str], reply_kinds: Collection[str]) -> dict[str, Any]:
        """Returns a schema for either a list of calls of these tools, or a list of one reply in words."""
        alternatives = []
        if tools:
            calls = [_object_of(**{name: self._parameters_of(name)}) for name in tools]
            alternatives.append(_list_of(calls, MAX_CALLS))
        if reply_kinds:
            replies = [_object_of(**{kind: self._schema_for_reply(kind)}) for kind in reply_kinds]
            alternatives.append(_list_of(replies, 1))
        return {"anyOf": alternatives}

    def schema_for_call(self, name: str, also_required: Collection[str]) -> dict[str, Any]:
        """Returns a schema for one call of this tool, which must also give those arguments if the tool has them."""
        parameters = self._parameters_of(name)
        required = list(parameters.get("required", []))
        required += [argument for argument in also_required if argument in properties_of(parameters)]
        return _list_of([_object_of(**{name: parameters | {"required": required}})], 1)

    def schema_for_bare_call(self, name: str) -> dict[str, Any]:
        """Returns a schema for one call of this tool, without its optional arguments."""
        parameters = self._parameters_of(name)
        required = {argument: properties_of(parameters)[argument] for argument in parameters.get("required", [])}
        return _list_of([_object_of(**{name: _object_of(**required)})], 1)

    def schema_for_question(self, missing: str) -> dict[str, Any]:
        """Returns a schema that makes the model ask the user for the missing arguments."""
        return _list_of([_object_of(**{ASK: self._schema_for_words(missing={"const": missing})})], 1)

    def _parameters_of(self, name: str) -> Any:
        return _strip_limits(self.functions[name]["parameters"])

    def _schema_for_reply(self, kind: str) -> dict[str, Any]:
        if kind == REPLY:
            return _TEXT
        return self._schema_for_words()

    def _schema_for_words(self, **first: dict[str, Any]) -> dict[str, Any]:
        """Makes the model write these fields and the language before its text, since the text then follows them."""
        return _object_of(**first, language={"const": self._language}, text=_TEXT)


def _short_name_of(alias: str) -> str:
    """Returns the alias without its server, or without the digest that an unusual name is given."""
    return alias.partition("__")[2] or re.sub("_[0-9a-f]{10}$", "", alias)


def _object_of(**properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _list_of(choices: list[dict[str, Any]], most: int) -> dict[str, Any]:
    return {"type": "array", "items": {"anyOf": choices}, "minItems": 1, "maxItems": most}


def _strip_limits(schema: Any) -> Any:
    """Removes what is hard for a grammar.

    A value that is out of bounds then stays as the user gave it, and is refused rather than bent to fit.
    """
    if isinstance(schema, list):
        return [_strip_limits(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: _strip_limits(value)
        for key, value in schema.items()
        if key not in _HARD_FOR_GRAMMARS or isinstance(value, dict)  # a dict is an argument of that name
    }


def _describe_tool(name: str, function: Function, in_full: bool) -> str:
    """Describes a tool in one line, since a CPU reads slowly."""
    required = function["parameters"].get("required", [])
    arguments = []
    for argument, schema in properties_of(function["parameters"]).items():
        mark = "" if argument in required else "?"
        arguments.append(argument + mark + _describe_argument(schema, in_full))
    description = function.get("description", "")[:240]
    is_one_word = not re.search("[_A-Z-]", name)
    if is_one_word:  # such a name says too little without its server
        server = function["name"].partition("__")[0]
        description = f"[{server}] {description}"
    return " ".join(f"- {name}({', '.join(arguments)}): {description}".split())


def _describe_argument(schema: Any, in_full: bool) -> str:
    """Returns what follows an argument's name: whether it is a list, its choices or description, and its default."""
    if not isinstance(schema, dict):
        return ""
    item = schema["items"] if isinstance(schema.get("items"), dict) else schema
    words = schema.get("description")
    if isinstance(item.get("enum"), list):
        words = "|".join(map(str, item["enum"]))

    text = ""
    if schema.get("type") == "array":
        text += " (list)"
    if words:
        length = 250 if in_full else 100
        text += ": " + str(words)[:length].removesuffix(".")
    has_default = schema.get("default") not in (None, "")
    if in_full and has_default and "default" not in text.lower():
        text += f" (default {str(schema['default'])[:50]})"
    return text
