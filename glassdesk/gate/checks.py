"""The interceptors that only look. They run again after any wait for a person."""

from glassdesk.gate.caution import caution
from glassdesk.gate.lookup import lookup
from glassdesk.gate.policy import policy
from glassdesk.gate.request import Interceptor
from glassdesk.gate.standing_approval import standing_approval
from glassdesk.gate.validation import validation

CHECKS: list[Interceptor] = [lookup, validation, policy, caution, standing_approval]
