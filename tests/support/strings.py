"""All that the catalogues must hold. scripts/update-catalogues puts it there."""

import ast
import re
import tempfile
import warnings
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract_from_dir

from glassdesk.agent.assistants import Assistant
from glassdesk.core.controls import Controls, DailyLimit, ToolSettings
from glassdesk.core.i18n import NAME
from glassdesk.core.tools import in_words
from glassdesk.features.costs.shapes import Limits
from glassdesk.store.rules import NewRule
from glassdesk.toolbox.config import bundled
from glassdesk.toolbox.mcp import synthetic_tools
from glassdesk.wiring import build_runtime
from tests.support.desk import ROOT
from tests.support.in_process import settings_in

_STEPS = [
    "thinking",
    synthetic_tools.CONNECT,
    synthetic_tools.LIST_RESOURCES,
    synthetic_tools.READ_RESOURCE,
    synthetic_tools.GET_PROMPT,
]


def template():
    strings, methods = Catalog(), [("**.py", "python"), ("**.html", "jinja2")]
    with warnings.catch_warnings(action="ignore"):  # it takes an f-string among the values for the message
        for _path, _line, message, *_more in extract_from_dir(
            ROOT / "glassdesk", methods, {"**.html": {"silent": "0"}}
        ):
            strings.add(message)
    for words in sorted({*_of_samples(), *_of_built_ins(), *_of_forms()} - {"", None}):
        strings.add(" ".join(words.split()), context=NAME)
    return strings


def _of_forms():
    """Their fields are named in errors, and in the log of the set-up."""
    for model in (Controls, ToolSettings, DailyLimit, NewRule, Assistant, Limits):
        yield from map(in_words, model.model_fields)


def _of_samples():
    yield from map(in_words, [*bundled.NAMES, *_STEPS])
    for name in bundled.NAMES:
        module = ast.parse((ROOT / "tools" / f"{name}.py").read_text())
        yield from _results_and_hints(module)
        for node in module.body:
            if any("tool(" in ast.unparse(each) for each in getattr(node, "decorator_list", ())):
                yield ast.get_docstring(node)
                yield from map(in_words, [node.name, *(each.arg for each in node.args.args)])
    for path in (ROOT / "agents").glob("*.py"):
        yield from map(in_words, re.findall(r"async def ([a-z]\w+)\(\s*flow", path.read_text()))


def _results_and_hints(module):
    for node in ast.walk(module):
        if isinstance(node, ast.Dict):
            yield from (
                in_words(key.value) for key in node.keys if re.fullmatch("[a-z0-9_]+", getattr(key, "value", ""))
            )
        elif isinstance(node, ast.keyword) and node.arg == "description":
            yield node.value.value


def _of_built_ins():
    with tempfile.TemporaryDirectory() as folder:
        runtime = build_runtime(settings_in(Path(folder)))
        runtime.db.close()
    for tool in (each.tool for tools in runtime.toolbox._builtins.values() for each in tools):
        yield tool.description
        yield from map(in_words, [tool.server, tool.name, *tool.schema["properties"]])
    for workflow in runtime.library.workflows.values():
        yield workflow.description
        yield from (
            part.get(key) for part in workflow.schema["properties"].values() for key in ("title", "description")
        )
    for assistant in runtime.library.assistants.values():
        yield from (in_words(assistant.name), assistant.description)
        yield from (words for starter in assistant.starters for words in (starter.label, starter.message))
