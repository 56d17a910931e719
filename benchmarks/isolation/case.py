"""What a case is, and the ways in which cases call Glassdesk."""

import json
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module

from tests.support.desk import ROOT
from tests.support.scripted_model import Call

CASES = {}
# This is in the refusal of an argument whose schema states no length.
LONGER = "is longer than 100000 characters"


class Refused(Exception):
    """Glassdesk said no, in these words."""


@dataclass(frozen=True)
class Case:
    name: str
    # Takes the rig, a user and a size. What comes before its `yield` prepares, and what comes after is measured.
    attempt: Callable
    usual: int
    # A size just past the limit, and words that the refusal must hold. A case with no limit of its own has neither.
    past: int | None
    refusal: str


def case(name, usual, past=None, refusal=""):
    """Registers a case. One for a built-in tool is named `SERVER.TOOL`, or `SERVER.TOOL:VARIANT`."""

    def register(attempt):
        CASES[name] = Case(name, attempt, usual, past, refusal)
        return attempt

    return register


def by_length(name, argument, usual, past, refusal, /, **others):
    """Registers a case whose size is the length of one argument."""

    @case(name, usual, past, refusal)
    def attempt(rig, user, size):
        yield
        call(user, name.partition(":")[0], **{argument: words(size)}, **others)


def gather_cases():
    """Registers the cases in each `isolation_cases.py` under tests/, and then those of the gate's stages."""
    for path in sorted((ROOT / "tests").rglob("isolation_cases.py")):
        import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    import_module("benchmarks.isolation.stages")


@contextmanager
def refusal_with(*phrases):
    """For a call that is meant to fail at any size, with one of these phrases."""
    try:
        yield
    except Refused as refused:
        if not any(phrase in str(refused) for phrase in phrases):
            raise
    else:
        raise AssertionError("the call was meant to fail")


def post(user, path, body=None, **more):
    reply = user.post(path, json=body, **more)
    if reply.is_client_error:
        raise Refused(reply.text)
    return reply.raise_for_status().json()


def upload(user, name, content):
    return post(user, "/api/files", files={"file": (name, content)})


def finish(user, run):
    """Approves whatever waits, and returns the run if no step has failed."""
    run = user.approve_all(run) if run["status"] == "waiting" else run
    for step in run["steps"]:
        if step["status"] not in ("ok", "cached", "mocked"):
            raise Refused(step["result"])
    if run["status"] != "done":
        raise Refused(run["error"])
    return run


def call(user, name, /, **arguments):
    """Calls `SERVER.TOOL`, and returns its step."""
    path = "/api/tools/{}/{}/call".format(*name.split("."))
    return finish(user, post(user, path, {"arguments": arguments}))["steps"][0]


def by_model(name, /, **arguments):
    return Call(name.replace(".", "__"), **arguments)


def chat(rig, user, *replies, **options):
    """Has the model give these replies in turn, and returns the run."""
    rig.witness.play(*replies)
    return finish(user, post(user, "/agent/chat", {"message": "Please.", **options}))


def result_of(step):
    return json.loads(step["result"])


def words(length):
    sentence = "The supplier shall deliver the goods within {} days of each order. "
    return "".join(map(sentence.format, range(length // 60 + 1)))[: length - 1] + "."
