"""A run in words for another agent, which sees none of our pages."""

import json

from glassdesk.core.i18n import _
from glassdesk.core.steps import Step
from glassdesk.core.tools import title
from glassdesk.runtime.report import RunReport
from glassdesk.web.views.wording import receipt


def words_on(run: RunReport, address: str) -> str:
    if run.status == "waiting":
        return "\n".join(_wait(step, run, address) for step in run.steps if step.status == "waiting")
    if run.status == "running":
        return _("This is still running.")
    # With no model behind it, the results are the answer.
    own = [step for step in run.steps if step.kind == "tool" and not step.parent_id]
    results = [f"{title(step.server, step.tool)}: {step.result}" for step in own if not run.usage.input_tokens]
    lines = [run.error or (_("Stopped.") if run.status == "cancelled" else run.answer), *results, *run.notices]
    return "\n".join(filter(None, [*lines, *(line for line, step in receipt(run.steps) if step)]))


def _wait(step: Step, run: RunReport, address: str) -> str:
    call = f"{title(step.server, step.tool)} {json.dumps(step.arguments, ensure_ascii=False)}"
    if step.question:
        return _("%(call)s needs a person's answer, at %(url)s", call=call, url=f"{address}/thread/{run.thread_id}")
    return _("%(call)s has not run. It needs a person's approval, at %(url)s", call=call, url=f"{address}/inbox")
