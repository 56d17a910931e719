"""Puts a run into words for another agent, which sees none of our pages."""

import json

from glassdesk.core.i18n import _
from glassdesk.core.steps import Step
from glassdesk.core.tools import title
from glassdesk.runtime.report import RunReport
from glassdesk.web.views.receipts import receipt_of


def describe_run(run: RunReport, address: str) -> str:
    if run.status == "waiting":
        return "\n".join(_describe_wait(step, run, address) for step in run.steps if step.status == "waiting")
    if run.status == "running":
        return _("This is still running.")
    if run.error:
        lines = [run.error]
    elif run.status == "cancelled":
        lines = [_("Stopped.")]
    else:
        lines = [run.answer]
    if not run.usage.input_tokens:  # with no model behind the run, its results are the answer
        calls = [step for step in run.steps if step.kind == "tool" and not step.parent_id]
        lines += [f"{title(step.server, step.tool)}: {step.result}" for step in calls]
    lines += run.notices
    lines += [line for line, step in receipt_of(run.steps) if step]
    return "\n".join(line for line in lines if line)


def _describe_wait(step: Step, run: RunReport, address: str) -> str:
    call = f"{title(step.server, step.tool)} {json.dumps(step.arguments, ensure_ascii=False)}"
    if step.question:
        return _("%(call)s needs a person's answer, at %(url)s", call=call, url=f"{address}/thread/{run.thread_id}")
    return _("%(call)s has not run. It needs a person's approval, at %(url)s", call=call, url=f"{address}/inbox")
