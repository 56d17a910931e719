"""The cases of `benchmarks.isolation` for the tools that keep schedules."""

from benchmarks.isolation.case import LONGER, by_length, call, case, post, refusal_with, words
from benchmarks.isolation.inputs import YEARLY

by_length("schedules.create_schedule", "target", 2000, 20_001, "too long", cron=YEARLY, kind="prompt")


def add_schedule(user):
    return post(user, "/api/schedules", {"work": {"kind": "prompt", "target": words(2000)}, "cron": YEARLY})


@case("schedules.list_schedules", 10, 101, "100 schedules")
def list_schedules(rig, user, size):
    yield
    for _number in range(size - len(user.ok("GET", "/api/schedules"))):
        add_schedule(user)
    call(user, "schedules.list_schedules")


@case("schedules.delete_schedule", 10_000, 100_001, LONGER)
def delete_schedule(rig, user, size):
    schedule = add_schedule(user)
    yield
    with refusal_with("Give the id"):
        call(user, "schedules.delete_schedule", id=words(size))
    call(user, "schedules.delete_schedule", id=schedule["id"])


@case("schedules.change_schedule", 2000, 20_001, "too long")
def change_schedule(rig, user, size):
    schedule = add_schedule(user)
    yield
    call(user, "schedules.change_schedule", id=schedule["id"], prompt=words(size))
