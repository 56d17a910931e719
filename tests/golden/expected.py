"""Compares what Glassdesk does with the JSON files in this folder."""

import difflib
import json
import os
from pathlib import Path

HOW_TO_CHANGE = (
    "If code only moved or was renamed, mend the code or tests/golden/product.py, and leave the JSON file alone.\n"
    "To change it on purpose, run this test with UPDATE_GOLDEN=1, read the file's diff, "
    "and say in the changelog what an upgrade needs."
)


def assert_unchanged(file_name, actual, why):
    """Checks that the items are exactly the file's, in its order."""
    expected = _load(file_name, actual)
    if _lines_of(actual) != _lines_of(expected):
        _fail(file_name, expected, actual, why)


def assert_kept(file_name, actual, why):
    """Checks that each of the file's items is there, unchanged and in its order. New ones may stand anywhere."""
    expected = _load(file_name, actual)
    remaining = iter(_lines_of(actual))
    if not all(line in remaining for line in _lines_of(expected)):
        _fail(file_name, expected, actual, why)


def _load(file_name, actual):
    path = Path(__file__).with_name(file_name)
    if os.environ.get("UPDATE_GOLDEN") == "1":
        opening, closing = "{}" if isinstance(actual, dict) else "[]"
        body = ",\n".join(f"  {line}" for line in _lines_of(actual))
        path.write_text(f"{opening}\n{body}\n{closing}\n", "utf-8")
    expected = json.loads(path.read_text("utf-8"))
    assert expected, f"{file_name} is empty, so it would check nothing."
    return expected


def _fail(file_name, expected, actual, why):
    diff = difflib.unified_diff(_lines_of(expected), _lines_of(actual), file_name, "actual", n=0, lineterm="")
    raise AssertionError("\n".join([f"{file_name} does not match. {why}", HOW_TO_CHANGE, "", *diff]))


def _lines_of(items):
    """Gives a line of JSON for each item. They are compared as text, so that the order of keys counts."""
    if isinstance(items, dict):
        return [f"{_as_json(key)}: {_as_json(value)}" for key, value in items.items()]
    return [_as_json(item) for item in items]


def _as_json(value):
    return json.dumps(value, ensure_ascii=False)
