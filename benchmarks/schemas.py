"""Loads real tools as a server's listing is loaded, and checks what a model would be sent of each.

Usage: python benchmarks/schemas.py TOOLS.jsonl, with a server, name, description and inputSchema on each line.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator

from glassdesk.agent.prompt import as_function
from glassdesk.toolbox.mcp.listing import as_tool


def faults_of(function: dict[str, Any]) -> Iterator[str]:
    schema = function["parameters"]
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", function["name"]):
        yield "its name"
    if len(function["description"]) > 1024:
        yield "its description's length"
    if schema["type"] != "object" or {"anyOf", "oneOf", "allOf"} & set(schema) or '"$ref"' in json.dumps(schema):
        yield "not one self-contained object"
    if not all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", name) for name in schema["properties"]):
        yield "an argument's name"
    for error in Draft202012Validator(Draft202012Validator.META_SCHEMA).iter_errors(schema):
        yield f"not valid JSON Schema: {error.message}"


def main(path: Path) -> int:
    items = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    functions = [as_function(as_tool(item["server"], item))["function"] for item in items]
    faults = {function["name"]: list(faults_of(function)) for function in functions}
    for name, found in faults.items():
        if found:
            print(f"{name}: {'; '.join(found)}")
    good = sum(not found for found in faults.values())
    print(f"{good} of {len(items)} tools convert, each under a name of its own")
    return int(good != len(items))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
