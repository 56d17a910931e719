"""Presents a run as an A2A task, and its events as the task's updates.

The task's id is the run's, and its context is the thread.
"""

from collections.abc import AsyncIterator
from typing import Any
from uuid import uuid4

from a2a import types

from glassdesk.core.events import StepEvent, Text
from glassdesk.core.feed import Feed, follow_until_settled
from glassdesk.faces.agent_replies import describe_run
from glassdesk.runtime.report import RunReport
from glassdesk.web.views.wording import headline_of

ANSWER = "answer"
_STATES = {
    "running": types.TaskState.TASK_STATE_WORKING,
    "waiting": types.TaskState.TASK_STATE_INPUT_REQUIRED,
    "done": types.TaskState.TASK_STATE_COMPLETED,
    "failed": types.TaskState.TASK_STATE_FAILED,
    "cancelled": types.TaskState.TASK_STATE_CANCELED,
}

Update = types.TaskStatusUpdateEvent | types.TaskArtifactUpdateEvent


def task_of(run: RunReport, address: str) -> types.Task:
    words = describe_run(run, address)
    artifacts = [_answer_artifact_for(words)] if run.status == "done" else []
    artifacts += [
        types.Artifact(
            artifact_id=file.id,
            name=file.name,
            parts=[types.Part(url=f"{address}/api/files/{file.id}", filename=file.name)],
        )
        for step in run.steps
        for file in step.made_files
    ]
    status_words = "" if run.status in ("done", "running") else words
    status = _status_of(run, run.status, status_words)
    return types.Task(id=run.id, context_id=run.thread_id, status=status, artifacts=artifacts)


async def updates_of(run: RunReport, feed: Feed) -> AsyncIterator[Update]:
    """Yields a run's updates until it ends or waits. Each message of the model replaces the one before."""
    ids: dict[str, Any] = {"task_id": run.id, "context_id": run.thread_id}
    streaming_id = None
    async for batch in follow_until_settled(feed):
        for event in batch:
            if isinstance(event, Text):
                yield types.TaskArtifactUpdateEvent(
                    artifact=_answer_artifact_for(event.text), append=event.message_id == streaming_id, **ids
                )
                streaming_id = event.message_id
            elif isinstance(event, StepEvent):
                yield types.TaskStatusUpdateEvent(status=_status_of(run, "running", headline_of(event.step)), **ids)


def final_updates_of(task: types.Task) -> list[Update]:
    whole = [
        types.TaskArtifactUpdateEvent(task_id=task.id, context_id=task.context_id, artifact=each, last_chunk=True)
        for each in task.artifacts
    ]
    return [*whole, types.TaskStatusUpdateEvent(task_id=task.id, context_id=task.context_id, status=task.status)]


def _answer_artifact_for(text: str) -> types.Artifact:
    return types.Artifact(artifact_id=ANSWER, name=ANSWER, parts=[types.Part(text=text)])


def _status_of(run: RunReport, status: str, words: str) -> types.TaskStatus:
    message = types.Message(
        message_id=uuid4().hex,
        task_id=run.id,
        context_id=run.thread_id,
        role=types.Role.ROLE_AGENT,
        parts=[types.Part(text=words)],
    )
    return types.TaskStatus(state=_STATES[status], message=message if words else None)
