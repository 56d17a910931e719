"""The interceptors that only look. They run again after any wait for a person."""

from glassdesk.gate.attachments import attachments
from glassdesk.gate.caution import caution
from glassdesk.gate.lookup import lookup
from glassdesk.gate.placeholders import ask_if_secret_moves, check_masks
from glassdesk.gate.policy import policy
from glassdesk.gate.quota import room_for_write
from glassdesk.gate.request import Interceptor
from glassdesk.gate.restored import restored
from glassdesk.gate.standing_approval import standing_approval
from glassdesk.gate.validation import validation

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
