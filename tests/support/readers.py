"""Pairs writes with readers without a runtime."""

from dataclasses import replace

from glassdesk.core.controls import ToolSettings
from glassdesk.core.tools import Tool
from glassdesk.features.changes.readers.definitions import ReaderCorrection
from glassdesk.features.changes.readers.service import pair
from glassdesk.gate.catalogue import AvailableTool


def make_tool(signature, effect="read", **schemas):
    """Makes a tool of "name required optional?". An argument takes text, unless `schemas` says otherwise."""
    name, *arguments = signature.split()
    properties = {each.rstrip("?"): schemas.get(each.rstrip("?"), {"type": "string"}) for each in arguments}
    required = [each for each in arguments if not each.endswith("?")]
    return Tool("erp", name, "", {"type": "object", "properties": properties, "required": required}, effect)


def pair_with(write, others, named=None, **correction):
    tools = [AvailableTool(None, tool, ToolSettings(), [], False) for tool in others]
    return pair(write, tools, ReaderCorrection(**correction), named)


def pair_shape(shape):
    tools = shape.tools()
    return pair_with(tools[shape.write], [replace(tools[name], effect="read") for name in shape.reads])
