"""Writes the receipt under an answer: what the run has changed, and which of its figures have no source."""

from collections.abc import Sequence

from glassdesk.core.changes import is_proposal
from glassdesk.core.events import Sourced
from glassdesk.core.i18n import _
from glassdesk.core.steps import Step
from glassdesk.core.tools import title
from glassdesk.web.views.card_values import names_of
from glassdesk.web.views.changes import describe_outcome, title_of
from glassdesk.web.views.wording import as_plain_text, fit_in_line, quote_answer

# A receipt shows this much of one argument, of all of them, and of the server's answer. The step has them whole.
VALUE_LENGTH = 120
VALUES_LENGTH = 600
ANSWER_LENGTH = 500
MAX_FIGURES = 20


def receipt_of(steps: Sequence[Step]) -> list[tuple[str, Step | None]]:
    """Says what a run wrote or simulated, from its steps alone. Each line comes with its step."""
    lines: list[tuple[str, Step | None]] = []
    if not any(step.may_have_written for step in steps):
        lines.append((_("Nothing was changed."), None))
    listed = [step for step in steps if step.may_have_written or step.status == "mocked"]
    lines += [(_line_for(step), step) for step in listed if not step.is_effect_unknown]
    unknown = [step for step in listed if step.is_effect_unknown]
    if unknown:
        lines.append((_line_for_unknown_effects(unknown), unknown[0]))
    return lines


def _line_for_unknown_effects(steps: Sequence[Step]) -> str:
    """Names in one line the tools whose server does not say whether they only read. Most such calls are lookups."""
    tools = ", ".join(dict.fromkeys(title(step.server, step.tool) for step in steps))
    return _("May have changed something, since the server does not say if they only read: %(tools)s", tools=tools)


def _line_for(step: Step) -> str:
    call = title_of(step)
    outcome = describe_outcome(step)
    if outcome and step.status != "mocked":
        return f"{call}: {outcome}"
    if step.arguments and not is_proposal(step.server):
        named = zip(names_of(step.arguments), step.arguments.values(), strict=True)
        values = [f"{name}: {fit_in_line(as_plain_text(value), VALUE_LENGTH)}" for name, value in named]
        call += f" ({fit_in_line(', '.join(values), VALUES_LENGTH)})"
    if step.status == "mocked":
        return _("Only simulated: %(call)s", call=call)
    if step.status != "ok":
        return _("May have changed: %(call)s", call=call)
    answer = quote_answer(step, ANSWER_LENGTH)
    if answer:
        return _("Sent: %(call)s. The server answered: %(answer)s", call=call, answer=answer)
    return _("Sent: %(call)s", call=call)


def describe_not_undone(changes: Sequence[Step]) -> str:
    calls = dict.fromkeys(title_of(step) for step in changes)
    return _("Editing does not undo what was done before: %(steps)s.", steps=", ".join(calls))


def describe_unsourced(figures: Sequence[Sourced]) -> str:
    """Names the figures of an answer that no result holds. Returns an empty string if there are none."""
    texts = list(dict.fromkeys(figure.text for figure in figures if figure.source is None))
    if not texts:
        return ""
    if len(texts) > MAX_FIGURES:
        texts = [*texts[:MAX_FIGURES], "…"]
    return _("Not found in the results: %(figures)s", figures=" · ".join(texts))
