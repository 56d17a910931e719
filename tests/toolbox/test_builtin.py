"""A typed method under the decorator becomes a built-in tool."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import pytest

from glassdesk.core.tools import Result
from glassdesk.toolbox.builtin import definition_of, tool, tools_of
from glassdesk.toolbox.signatures import Schema

Name = Annotated[str, Schema(maxLength=20)]


@dataclass(frozen=True)
class Rooms:
    closed: str = ""

    def _object_to_closed_room(self, arguments):
        return "It is closed." if arguments["room"] == self.closed else ""

    @tool("rooms", "write", cues="book", objection=_object_to_closed_room)
    async def reserve(
        self,
        call,
        room: Annotated[Name, Schema(description="Its name")],
        guests: Annotated[list[Name], Schema(description="Who comes", maxItems=3)],
        hours: Annotated[int, Schema(minimum=1)] | None = None,
        layout: Literal["rows", "circle"] = "rows",
        extras: dict[str, Any] | None = None,
    ) -> Result:
        """Reserve a room
        for some hours."""
        return Result(repr((call, room, guests, hours, layout, extras)))

    @tool("rooms", "read")
    async def list_rooms(self, call) -> Result:
        """List the rooms."""
        return Result(f"All but {self.closed}")


def test_tools_are_collected_in_their_order_with_their_descriptions_and_flags():
    reserve, list_rooms = (each.tool for each in tools_of(Rooms()))

    assert (reserve.server, reserve.name, reserve.effect) == ("rooms", "reserve", "write")
    assert reserve.description == "Reserve a room for some hours."
    assert (reserve.is_builtin, reserve.is_private, reserve.cues) == (True, False, "book")
    assert (list_rooms.name, list_rooms.is_private) == ("list_rooms", True)
    assert definition_of(Rooms.list_rooms) == list_rooms


def test_the_schema_follows_the_signature_and_keeps_the_order_of_its_keywords():
    name = {"type": "string", "maxLength": 20}
    properties = {
        "room": name | {"description": "Its name"},
        "guests": {"type": "array", "items": name, "description": "Who comes", "maxItems": 3},
        "hours": {"type": "integer", "minimum": 1},
        "layout": {"enum": ["rows", "circle"]},
        "extras": {"type": "object"},
    }
    schema = {"type": "object", "properties": properties, "required": ["room", "guests"], "additionalProperties": False}

    assert json.dumps(definition_of(Rooms.reserve).schema) == json.dumps(schema)


async def test_arguments_reach_the_method_as_they_were_given():
    reserve, _list_rooms = tools_of(Rooms())

    result = await reserve.run("the context", room=" Oak ", guests=[], hours=2.0)

    assert result.text == repr(("the context", " Oak ", [], 2.0, "rows", None))


async def test_each_instance_runs_its_own_tools_and_makes_its_own_objections():
    oak_closed, elm_closed = tools_of(Rooms("Oak")), tools_of(Rooms("Elm"), needs="Set the address.")

    assert oak_closed[0].tool.objection({"room": "Oak"}) == "It is closed."
    assert elm_closed[0].tool.objection({"room": "Oak"}) == ""
    assert (await elm_closed[1].run(None)).text == "All but Elm"
    assert (oak_closed[0].needs, elm_closed[0].needs) == ("", "Set the address.")


async def undescribed(self, call, room: str): ...


async def untyped(self, call, room):
    """Reserve a room."""


async def unnamed(self, call, **options: str):
    """Reserve a room."""


@pytest.mark.parametrize("method", [undescribed, untyped, unnamed])
def test_a_method_that_does_not_say_enough_is_refused_when_it_is_declared(method):
    with pytest.raises(TypeError, match=method.__name__):
        tool("rooms", "read")(method)
