"""The other user, and the model that answers both users.

They have a process of their own, so that making and reading a case's megabytes does not delay their tokens.
"""

import threading
import time
from contextlib import suppress
from itertools import pairwise
from multiprocessing.managers import BaseManager

import httpx
import psutil

from tests.support.desk import Client
from tests.support.loopback import eventually
from tests.support.scripted_model import Call, ScriptedModel

TOKEN_SECONDS = 0.02
TALK = "Talk on and on."

_DAY = [{"name": "rice", "grams": 700}], [{"name": "chicken", "grams": 400}], [{"name": "olive oil", "grams": 50}]
# What the workflows ask of the model.
SHAPES = {
    "Menu": dict(zip(("breakfast", "lunch", "dinner"), _DAY, strict=True)),
    "Comment": {"text": "Sales were steady."},
    "Team": {"team": "general"},
    "Urgency": {"urgency": "low"},
    "Questions": {"questions": ["steel price", "liability cap"]},
    "Notes": {"facts": [{"fact": "A fact", "passage": 1}]},
    "Analysis": {"conclusions": "Dearer."},
    "Article": {"markdown": "Steel is dearer [1]."},
    "Code": {"code": "answer = 42"},
}


class Talker(ScriptedModel):
    """Answers `TALK` without end, and all else by its script."""

    def reply_to(self, request):
        self.requests.clear()
        if str(request["messages"][-1]["content"]).endswith(TALK):
            return [TALK]
        self.replies = self.replies or [["Noted."]]
        return super().reply_to(request)

    def _deltas(self, parts, request):
        while parts == [TALK]:
            time.sleep(TOKEN_SECONDS)
            yield {"content": "so "}
        for index, part in enumerate(parts):
            if isinstance(part, Call):
                function = {"name": part.name, "arguments": part.text}
                yield {"tool_calls": [{"index": index, "id": f"call:{index}", "function": function}]}
            else:
                yield part if isinstance(part, dict) else {"content": part}


class Witness:
    def __init__(self):
        self._model = Talker().__enter__()
        self._arrivals = []
        self.play()

    def model_url(self):
        return self._model.url

    def play(self, *replies):
        self._model.play(*replies)
        self._model.answer(**SHAPES)

    def listen(self, url, authorization, server_pid):
        """Starts the answer, and notes for each token the time, and how much CPU time the server has used."""
        user, server = Client(url, authorization.removeprefix("Bearer ")), psutil.Process(server_pid)
        run = user.chat(TALK, wait=False)

        def note_tokens():
            with suppress(httpx.TransportError), user.stream("GET", f"/api/runs/{run['id']}/events") as events:
                for line in events.iter_lines():
                    if line == "event: text":
                        self._arrivals.append((time.monotonic(), sum(server.cpu_times()[:2])))

        threading.Thread(target=note_tokens, daemon=True).start()
        self.begin()

    def begin(self):
        self._await_token()
        del self._arrivals[:-1]

    def longest_gap(self):
        """Returns the longest wait for a token since `begin`, and the most CPU time that the server used in one."""
        self._await_token()
        gaps = [(later[0] - earlier[0], later[1] - earlier[1]) for earlier, later in pairwise(self._arrivals[:])]
        return max(wall for wall, _cpu in gaps), max(cpu for _wall, cpu in gaps)

    def _await_token(self):
        count = len(self._arrivals)
        eventually(lambda: len(self._arrivals) > count)


class WitnessProcess(BaseManager):
    pass


WitnessProcess.register("Witness", Witness)
