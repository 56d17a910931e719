"""Makes each workflow a built-in tool, so the gate rules on it however it is started. Its steps nest in that call."""

import inspect
import logging
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from glassdesk.agent.library import Library, describe_error
from glassdesk.agent.workflows.attachments import fill_in
from glassdesk.agent.workflows.definition import Workflow
from glassdesk.agent.workflows.flow import Flow, FlowDeps, Stopped
from glassdesk.core.builtin_servers import WORKFLOWS
from glassdesk.core.context import CallContext
from glassdesk.core.doubts import add_doubts
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.i18n import _
from glassdesk.core.tools import Result, Tool
from glassdesk.gate.gate import Gate
from glassdesk.inference.models import Models
from glassdesk.store import opened_files
from glassdesk.store.db.database import Database
from glassdesk.toolbox import results
from glassdesk.toolbox.builtin import Builtin

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WorkflowTools:
    library: Library
    db: Database
    gate: Gate
    models: Models

    def builtins(self) -> list[Builtin]:
        return [self._builtin_for(name, workflow) for name, workflow in self.library.workflows.items()]

    def _builtin_for(self, name: str, workflow: Workflow) -> Builtin:
        """Returns the workflow's tool. That is a read, since each write in the workflow passes the gate by itself.

        It counts as outside, since a workflow may hand its inputs to outside services.
        """
        tool = Tool(
            WORKFLOWS,
            name,
            workflow.description,
            workflow.schema,
            "read",
            is_builtin=True,
            is_private=True,
            for_model=workflow.for_model,
            outside=True,
            cues=workflow.cues or name.replace("_", "[ _]"),
            is_sample=name in self.library.sample_workflows,
        )
        return Builtin(tool, partial(self._run, workflow))

    async def _run(self, workflow: Workflow, call: CallContext, /, **given: Any) -> Result:
        deps = FlowDeps(call.ctx, self.db, self.gate, self.models)
        flow = Flow(deps, call.step_id)
        if workflow.file_inputs:
            in_chat = await self.db.run(opened_files.list_latest, call.user.id, call.ctx.thread_id)
            given = fill_in(workflow.file_inputs, given, in_chat)
        try:
            output = await workflow.body(flow, workflow.checked(given))
            return results.of_text(add_doubts(output.model_dump_json(), deps.doubts), str)
        except GlassdeskError:
            raise
        except (Exception, SystemExit) as error:  # noqa: BLE001  (a user's code can raise anything)
            cause = describe_error(error, Path(inspect.getfile(workflow.body)).parent)
            log.warning("The workflow %s failed: %s", workflow.body.__name__, cause)
            raise Stopped(_("This workflow's code failed: %(cause)s", cause=cause)) from None
