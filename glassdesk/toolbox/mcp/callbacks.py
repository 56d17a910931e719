"""Handles what a server sends of its own accord: progress, log messages, changes to its lists, and elicitations.

Only a progress notification names the call that it belongs to. A log message may come at any time, so on a shared
connection it is for admins alone. An elicitation may come just after its call, so it is passed on only while all calls
on the connection, under way or lately ended, are one user's.
"""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any

from mcp import ClientSession, types

from glassdesk.core.context import CallContext
from glassdesk.core.i18n import _
from glassdesk.core.questions import Answer, Question

# An elicitation with more fields or characters than these is not shown.
MAX_FIELDS = 100
MAX_ELICITATION_LENGTH = 100_000
# For this long, a call that has ended or was given up may still be the one that an elicitation belongs to.
RECENT_CALL_SECONDS = 120

CLIENT = types.Implementation(name="glassdesk", title="Glassdesk", version=version("glassdesk"))


class Callbacks:
    def __init__(
        self,
        on_list_changed: Callable[[], None],
        on_output: Callable[[str], None],
        scrub: Callable[[str], str],
        is_shared: bool,
    ) -> None:
        self._on_list_changed = on_list_changed
        self._on_output = on_output
        self._scrub = scrub
        self._is_shared = is_shared
        self._calls: dict[int, CallContext] = {}  # by the id of each request under way
        self._eliciting: list[CallContext] = []  # the call of each elicitation that waits for its answer
        self._recent_users: dict[str, float] = {}  # until when each user's last call counts as recent

    @property
    def session_options(self) -> dict[str, Any]:
        return {
            "message_handler": self._on_message,
            "elicitation_callback": self._on_elicitation,
            "client_info": CLIENT,
        }

    @contextmanager
    def in_flight(self, request_id: int, call: CallContext | None) -> Iterator[None]:
        """Notes which call a request belongs to, while the block runs."""
        if call:
            self._calls[request_id] = call
        try:
            yield
        finally:
            self._calls.pop(request_id, None)
            if call:
                self._recent_users[call.user.id] = time.monotonic() + RECENT_CALL_SECONDS

    @property
    def is_eliciting(self) -> bool:
        return bool(self._eliciting)

    def _calls_of_only_user(self) -> list[CallContext]:
        """Returns the calls under way if they and all recent calls are one user's, and otherwise none."""
        now = time.monotonic()
        self._recent_users = {user: until for user, until in self._recent_users.items() if until > now}
        calls = list(self._calls.values())
        users = self._recent_users.keys() | {call.user.id for call in calls}
        return calls if len(users) == 1 else []

    async def _on_message(self, message: object) -> None:
        match getattr(message, "root", None):
            case (
                types.ToolListChangedNotification()
                | types.PromptListChangedNotification()
                | types.ResourceListChangedNotification()
            ):
                self._on_list_changed()
            case types.ProgressNotification(params=params):
                self._on_progress(params)
            case types.LoggingMessageNotification(params=params) if params.level != "debug":
                self._on_log_message(params.data)

    def _on_progress(self, params: types.ProgressNotificationParams) -> None:
        call = self._calls.get(params.progressToken)  # type: ignore[arg-type]
        if not call:
            return
        share = None
        if params.total:
            share = min(max(0.0, params.progress / params.total), 1.0)
        call.note(self._scrub(params.message or ""), share)

    def _on_log_message(self, data: Any) -> None:
        text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
        line = self._scrub(text)
        if self._is_shared:
            self._on_output(line)
            return
        for call in self._calls.values():
            call.note(line)

    async def _on_elicitation(self, context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        question = as_question(json.loads(self._scrub(params.model_dump_json())))
        calls = self._calls_of_only_user()
        if question is None or not calls:
            for call in self._calls.values():
                call.note(_explain_not_shown(is_faulty=question is None))
            return types.ElicitResult(action="cancel")
        # Of one user's calls, the likeliest to ask is the latest that is not asking already.
        call = min(reversed(calls), key=self._eliciting.count)
        self._eliciting.append(call)
        try:
            answer = await call.ask(question)
        finally:
            self._eliciting.remove(call)
        return as_elicit_result(question, answer)


def as_elicit_result(question: Question, answer: Answer) -> types.ElicitResult:
    has_content = answer.action == "accept" and question.kind == "form"
    return types.ElicitResult(action=answer.action, content=answer.values if has_content else None)


def as_question(params: Any) -> Question | None:
    """Turns an elicitation's parameters into a question. Returns None if that cannot be shown, or not safely."""
    if len(json.dumps(params)) > MAX_ELICITATION_LENGTH:
        return None
    match params:
        case {"mode": "url", "message": str(message), "url": str(url)}:
            is_web_page = re.fullmatch(r"https?://[^\s/\\@]+([/?#]\S*)?", url)
            if is_web_page:
                return Question(kind="link", message=message, url=url)
        case {"message": str(message), "requestedSchema": dict(form)}:
            fields = form.get("properties", {})
            if isinstance(fields, dict) and len(fields) <= MAX_FIELDS and all(map(_is_flat, fields.values())):
                return Question(kind="form", message=message, form=form)
    return None


def handle_requests_concurrently(session: ClientSession) -> None:
    """Makes the session answer each of the server's requests in a task of its own.

    The SDK answers them inside its receive loop, so one open form would stall every call.
    """
    answer = session._received_request

    async def answer_quietly(responder: Any) -> None:
        with suppress(Exception):  # the server may have withdrawn it, or be gone
            await answer(responder)

    async def answer_in_a_task(responder: Any) -> None:
        session._task_group.start_soon(answer_quietly, responder)

    session._received_request = answer_in_a_task  # type: ignore[method-assign]


def _is_flat(field: object) -> bool:
    return isinstance(field, dict) and field.get("type") != "object"


def _explain_not_shown(is_faulty: bool) -> str:
    if is_faulty:
        return _("The server asked a question that cannot be shown.")
    return _(
        "The server asked a question while working for several users, so it was shown to none. "
        "Try again, or have an admin give each user their own connection."
    )
