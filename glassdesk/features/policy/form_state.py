"""Says which stored values each form is drawn from, so that a form that is out of date can be refused."""

from sqlmodel import Session

from glassdesk.core.controls import Controls
from glassdesk.store import policies, preferences
from glassdesk.web.staleness import SubmittedForm


def of_controls(controls: Controls) -> object:
    """Returns the state behind the page's main form. That omits the switches, which have their own forms."""
    return controls.model_dump(exclude={"frozen", "rehearsal"})


def read_controls(session: Session, _sent: SubmittedForm) -> object:
    return of_controls(preferences.get_controls(session))


def read_switch(session: Session, sent: SubmittedForm) -> object:
    return preferences.get_controls(session).model_dump().get(sent["name"])


def read_rules(session: Session, _sent: SubmittedForm) -> object:
    return policies.list_rules(session)


def read_rule(session: Session, sent: SubmittedForm) -> object:
    for rule in policies.list_rules(session):
        if str(rule.id) == sent["id"]:
            return rule
    return None
