"""What the model can choose from: as it is told, and as the JSON schema that its reply must fit."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from glassdesk.core.arguments import properties_of
from glassdesk.inference.prompt import Function

REPLY, ASK, DECLINE = "reply", "ask_user", "no_such_tool"
MAX_CALLS = 4
# With no more tools than this, there is time to read more about their arguments.
FEW = 5
_TEXT = {"type": "string"}

# With a server's tools gone, a small model takes any other tool, unless the server is still there to choose.
_EXCUSE = "- {name}_unavailable: Use for anything about {name}. Tell the user that {name} is switched off or down."
# llama.cpp turns a schema into a grammar, which would bend a value to fit.
_HARD_FOR_GRAMMARS = {"pattern", "format", "minLength", "maxLength", "minItems", "maxItems", "minimum", "maximum"}


class ToolGrammar:
    """It leaves the server out of a tool's name where it can: the first word that the model writes decides."""

    def __init__(self, functions: Sequence[Function], unavailable: Sequence[str], language: str) -> None:
        self.unavailable, self._language = unavailable, language
        self.sayings = [REPLY, ASK, DECLINE, *(f"{name}_unavailable" for name in unavailable)]
        self._uses = Counter([*self.sayings, *(_short(function["name"]) for function in functions)])
        self.functions = {self.name_of(function["name"]): function for function in functions}

    def name_of(self, alias: str) -> str:
        return _short(alias) if self._uses[_short(alias)] <= 1 else alias

    def __str__(self) -> str:
        lines = [_line(name, function, len(self.functions) <= FEW) for name, function in self.functions.items()]
        return "\n".join([*lines, *(_EXCUSE.format(name=name) for name in self.unavailable)]) or "None."

    def schema(self, tools: Collection[str], sayings: Collection[str]) -> dict[str, Any]:
        """A list of calls, or of one thing to say."""
        calls = [_object(**{name: _for_grammar(self.functions[name]["parameters"])}) for name in tools]
        said = [_object(**{name: _TEXT if name == REPLY else self._words()}) for name in sayings]
        return {"anyOf": [_list_of(each, most) for each, most in ((calls, MAX_CALLS), (said, 1)) if each]}

    def one_call(self, name: str, insisting_on: Collection[str]) -> dict[str, Any]:
        parameters = _for_grammar(self.functions[name]["parameters"])
        more = [each for each in insisting_on if each in properties_of(parameters)]
        return _list_of([_object(**{name: parameters | {"required": [*parameters.get("required", []), *more]}})], 1)

    def bare_call(self, name: str) -> dict[str, Any]:
        """Without its optional arguments."""
        parameters = _for_grammar(self.functions[name]["parameters"])
        needed = {each: properties_of(parameters)[each] for each in parameters.get("required", [])}
        return _list_of([_object(**{name: _object(**needed)})], 1)

    def must_ask(self, missing: str) -> dict[str, Any]:
        return _list_of([_object(**{ASK: self._words(missing={"const": missing})})], 1)

    def _words(self, **first: dict[str, Any]) -> dict[str, Any]:
        """What the model has had to write first, its words then follow."""
        return _object(**first, language={"const": self._language}, text=_TEXT)


def _short(alias: str) -> str:
    """Also without the digest that an unusual name is given."""
    return alias.partition("__")[2] or re.sub("_[0-9a-f]{10}$", "", alias)


def _object(**properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _list_of(choices: list[dict[str, Any]], most: int) -> dict[str, Any]:
    return {"type": "array", "items": {"anyOf": choices}, "minItems": 1, "maxItems": most}


def _for_grammar(schema: Any) -> Any:
    """Also leaves a value that is out of bounds as the user gave it, to be refused, not bent to fit."""
    if isinstance(schema, list):
        return [_for_grammar(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: _for_grammar(value)
        for key, value in schema.items()
        if key not in _HARD_FOR_GRAMMARS or isinstance(value, dict)  # a dict is an argument of that name
    }


def _line(name: str, function: Function, in_full: bool) -> str:
    """One line, since a CPU reads slowly. A name of one word says too little without its server."""
    required = function["parameters"].get("required", [])
    arguments = [
        argument + "?" * (argument not in required) + _hint(schema, in_full)
        for argument, schema in properties_of(function["parameters"]).items()
    ]
    server = "" if re.search("[_A-Z-]", name) else f"[{function['name'].partition('__')[0]}] "
    return " ".join(f"- {name}({', '.join(arguments)}): {server}{function.get('description', '')[:240]}".split())


def _hint(schema: Any, in_full: bool) -> str:
    if not isinstance(schema, dict):
        return ""
    inner = schema["items"] if isinstance(schema.get("items"), dict) else schema
    words = "|".join(map(str, inner["enum"])) if isinstance(inner.get("enum"), list) else schema.get("description")
    kind = " (list)" if schema.get("type") == "array" else ""
    hint = f": {str(words)[: 250 if in_full else 100].removesuffix('.')}" if words else ""
    is_untold = in_full and schema.get("default") not in (None, "") and "default" not in hint.lower()
    return kind + hint + (f" (default {str(schema['default'])[:50]})" if is_untold else "")
