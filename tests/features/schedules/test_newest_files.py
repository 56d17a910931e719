import pytest

from glassdesk.core.errors import Conflict
from glassdesk.features.uploads.service import Uploads
from tests.support.in_process import upload, use

pytestmark = pytest.mark.slow


async def test_each_firing_takes_the_newest_file_and_never_an_old_one_silently(planner, runtime, model):
    await upload(runtime, "Notes [a] 11.txt", b"November")
    await use(runtime, "uploads", "open_file", file="Notes [a] 11.txt")
    schedule = await planner.add(files=["notes [a] *.txt"])
    model.play("Read.", "Read.")

    assert "no new file" in schedule.obstacle
    assert "has been used already" in (await planner.fire(schedule)).error
    december = await upload(runtime, "Notes [a] 12.txt", b"December")
    await upload(runtime, "other.txt", b"Other")
    assert (await planner.read(schedule)).obstacle is None
    firing = await planner.fire(schedule)
    assert (firing.status, firing.files, "December" in str(model.requests)) == ("done", ["Notes [a] 12.txt"], True)

    assert (await planner.fire(schedule)).status == "failed"
    with pytest.raises(Conflict, match="no new file"):
        await planner.dispatcher.run_now(planner.user, schedule.id)
    await runtime.service(Uploads).delete(planner.user, december.id)
    assert "Notes [a] 11.txt" in (await planner.fire(schedule)).error


async def test_a_file_is_read_again_only_if_the_owner_has_said_so(planner, runtime, model):
    schedule = await planner.add(files=["rates.txt"], may_repeat=["rates.txt"])
    assert "No file matches rates.txt" in (await planner.fire(schedule)).error
    await upload(runtime, "rates.txt", b"Rates")
    model.play("Read.", "Read.")

    assert [(await planner.fire(schedule)).status for _time in range(2)] == ["done", "done"]
