"""The interceptors that only look. They run again after any wait for a person."""

from glassdesk.features.schedules.stage import standing_approval
from glassdesk.gate.request import Interceptor
from glassdesk.gate.stages.attachments import attachments
from glassdesk.gate.stages.escalation import caution
from glassdesk.gate.stages.lookup import lookup
from glassdesk.gate.stages.placeholders import ask_if_secret_moves, check_masks
from glassdesk.gate.stages.policy import policy
from glassdesk.gate.stages.quota import room_for_write
from glassdesk.gate.stages.restored import restored
from glassdesk.gate.stages.validation import validation

CHECKS: list[Interceptor] = [
    # These refuse.
    lookup,
    check_masks,
    validation,
    policy,
    attachments,
    room_for_write,
    # These decide whether a person is asked.
    caution,
    standing_approval,
    ask_if_secret_moves,
    restored,
]
