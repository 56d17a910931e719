"""Says which stored values each form is drawn from, so that a form that is out of date can be refused."""

from sqlmodel import Session

from glassdesk.core.controls import Controls
from glassdesk.store import policies, preferences
from glassdesk.web.staleness import Sent


def of_controls(controls: Controls) -> object:
    """Returns the state behind the form of limits and masking. That omits the switches, which have their own forms."""
    return controls.model_dump(exclude={"frozen", "rehearsal"})


def read_controls(session: Session, _sent: Sent) -> object:
    return of_controls(preferences.controls(session))


def read_switch(session: Session, sent: Sent) -> object:
    return preferences.controls(session).model_dump().get(sent["name"])


def read_rules(session: Session, _sent: Sent) -> object:
    return policies.rules(session)


def read_rule(session: Session, sent: Sent) -> object:
    for rule in policies.rules(session):
        if str(rule.id) == sent["id"]:
            return rule
    return None
