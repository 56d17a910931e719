"""What a server sends of its own accord: progress, log lines, questions, and news of its lists.

Only progress names the call that it belongs to. A log line may come at any time, so on a shared connection it is for
admins alone. A question may come just after its call, so it is passed on only while all calls on the connection, under
way or lately ended, are one user's.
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
from glassdesk.core.questions import Question

MAX_FIELDS, MAX_QUESTION_LENGTH = 100, 100_000
# For how long a call that has ended, or was given up, may still be the one that asks.
STRAGGLER_SECONDS = 120

_CLIENT = types.Implementation(name="glassdesk", title="Glassdesk", version=version("glassdesk"))


class Callbacks:
    def __init__(
        self, on_news: Callable[[], None], on_noise: Callable[[str], None], scrub: Callable[[str], str], is_shared: bool
    ) -> None:
        self._on_news, self._on_noise, self._scrub, self._is_shared = on_news, on_noise, scrub, is_shared
        self._requesters: dict[int, CallContext] = {}
        self._asked: list[CallContext] = []
        self._stragglers: dict[str, float] = {}

    @property
    def session_options(self) -> dict[str, Any]:
        return {"message_handler": self._on_message, "elicitation_callback": self._on_question, "client_info": _CLIENT}

    @contextmanager
    def serving(self, request_id: int, requester: CallContext | None) -> Iterator[None]:
        if requester:
            self._requesters[request_id] = requester
        try:
            yield
        finally:
            self._requesters.pop(request_id, None)
            if requester:
                self._stragglers[requester.user.id] = time.monotonic() + STRAGGLER_SECONDS

    @property
    def is_asking(self) -> bool:
        return bool(self._asked)

    def _of_one_user(self) -> list[CallContext]:
        self._stragglers = {user: until for user, until in self._stragglers.items() if until > time.monotonic()}
        requesters = list(self._requesters.values())
        return requesters if len({*self._stragglers, *(each.user.id for each in requesters)}) == 1 else []

    async def _on_message(self, message: object) -> None:
        match getattr(message, "root", None):
            case (
                types.ToolListChangedNotification()
                | types.PromptListChangedNotification()
                | types.ResourceListChangedNotification()
            ):
                self._on_news()
            case types.ProgressNotification(params=params):
                if requester := self._requesters.get(params.progressToken):  # type: ignore[arg-type]
                    share = min(max(0.0, params.progress / params.total), 1.0) if params.total else None
                    requester.note(self._scrub(params.message or ""), share)
            case types.LoggingMessageNotification(params=params) if params.level != "debug":
                line = params.data if isinstance(params.data, str) else json.dumps(params.data, ensure_ascii=False)
                self._pass_on(self._scrub(line))

    def _pass_on(self, line: str) -> None:
        if self._is_shared:
            self._on_noise(line)
            return
        for requester in self._requesters.values():
            requester.note(line)

    async def _on_question(self, context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        question = as_question(json.loads(self._scrub(params.model_dump_json())))
        requesters = self._of_one_user()
        if question is None or not requesters:
            for requester in self._requesters.values():
                requester.note(_not_shown(is_faulty=question is None))
            return types.ElicitResult(action="cancel")
        # Of one user's calls, the likeliest to ask is the latest that is not asking already.
        self._asked.append(requester := min(reversed(requesters), key=self._asked.count))
        try:
            answer = await requester.ask(question)
        finally:
            self._asked.remove(requester)
        has_content = answer.action == "accept" and question.kind == "form"
        return types.ElicitResult(action=answer.action, content=answer.values if has_content else None)


def as_question(params: Any) -> Question | None:
    """None if it cannot be shown, or not safely."""
    if len(json.dumps(params)) > MAX_QUESTION_LENGTH:
        return None
    match params:
        case {"mode": "url", "message": str(message), "url": str(url)}:
            is_web_page = re.fullmatch(r"https?://[^\s/\\@]+([/?#]\S*)?", url)
            return Question(kind="link", message=message, url=url) if is_web_page else None
        case {"message": str(message), "requestedSchema": dict(form)}:
            fields = form.get("properties", {})
            if isinstance(fields, dict) and len(fields) <= MAX_FIELDS and all(map(_is_flat, fields.values())):
                return Question(kind="form", message=message, form=form)
    return None


def answer_side_by_side(session: ClientSession) -> None:
    """The SDK answers a server's request inside its receive loop, so one open form would stall every call."""
    answer = session._received_request

    async def answer_quietly(responder: Any) -> None:
        with suppress(Exception):  # the server may have withdrawn it, or be gone
            await answer(responder)

    async def in_a_task(responder: Any) -> None:
        session._task_group.start_soon(answer_quietly, responder)

    session._received_request = in_a_task  # type: ignore[method-assign]


def _is_flat(field: object) -> bool:
    return isinstance(field, dict) and field.get("type") != "object"


def _not_shown(is_faulty: bool) -> str:
    if is_faulty:
        return _("The server asked a question that cannot be shown.")
    return _(
        "The server asked a question while working for several users, so it was shown to none. "
        "Try again, or have an admin give each user their own connection."
    )
