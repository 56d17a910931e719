"""Holds the checks that saving a routine and starting one share."""

from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from glassdesk.core.bounds import check_bounds
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.plain_problems import explain_problems
from glassdesk.core.tools import Arguments
from glassdesk.core.users import User
from glassdesk.features.routines.recording.chat import Tools
from glassdesk.gate.gate import Gate


def today_of(user: User) -> date:
    zone = ZoneInfo(user.timezone) if user.timezone else None
    return datetime.now().astimezone(zone).date()


def check_inputs(inputs: Arguments, schema: dict[str, Any]) -> None:
    check_bounds(inputs)
    problems = explain_problems(inputs, schema)
    if problems:
        raise Invalid(_("These inputs are not valid: %(problems)s", problems=problems))


async def load_tools(gate: Gate, user: User) -> Tools:
    return {(available.tool.server, available.tool.name): available.tool for available in await gate.list(user)}
