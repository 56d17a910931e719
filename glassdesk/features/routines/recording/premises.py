"""Finds the reads by which the model may have decided whether to make a write. Such a guess only ever stops a run."""

import re
from collections.abc import Sequence

from glassdesk.core.arguments import find_leaves_with_paths
from glassdesk.core.builtin_servers import CHARTS, REPORTS, UPLOADS
from glassdesk.core.changes import CHANGES
from glassdesk.features.routines.plan import PlannedCall, Premise, RoutinePlan
from glassdesk.features.routines.recording.chat import RecordedCall, brings_facts

_CONDITION = re.compile(r"(?i)\b(?:if|unless|in case|only when)\b|如果|假如|若是|要是|除非|もし|場合|なら")


def find_premises(plan: RoutinePlan, index: int, calls: Sequence[RecordedCall]) -> list[Premise]:
    """Lists a write's premises: all reads before it, if it was asked for with an "if", or takes nothing from them."""
    is_condition = _has_a_condition(calls[index])
    if not is_condition and takes_from_results(plan, index):
        return []
    return [
        Premise(step=earlier, digest=call.digest, is_condition=is_condition)
        for earlier, call in enumerate(calls[:index])
        if is_a_lookup(plan.steps[earlier]) and not call.step.may_have_written
    ]


def is_a_lookup(step: PlannedCall) -> bool:
    return brings_facts(step.server, step.tool) and step.server != UPLOADS


def takes_from_results(plan: RoutinePlan, index: int) -> bool:
    step = plan.steps[index]
    follows_their_use = any(earlier.server in (CHANGES, CHARTS, REPORTS) for earlier in plan.steps[:index])
    chosen = plan.input_names_of("chosen")
    is_bound = any(binding.step is not None or binding.rewrite or binding.input in chosen for binding in step.wires)
    return is_bound or follows_their_use or step.server == CHANGES


def _has_a_condition(call: RecordedCall) -> bool:
    message = call.message
    for _path, value in find_leaves_with_paths(call.arguments):
        if isinstance(value, str) and _CONDITION.search(value):  # Words that the user dictated are no condition.
            message = message.replace(value.rstrip("."), "")
    return bool(_CONDITION.search(message))
