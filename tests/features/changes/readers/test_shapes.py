"""Each shape of real server is read, proved and undone with no set-up."""

import pytest

from glassdesk.features.changes.readers.read_back import judge
from glassdesk.features.changes.readers.undo import foresee_undo, plan_undo
from tests.support.readers import pair_shape
from tests.support.shapes import SHAPES, Airtable, HubSpot, Salesforce


async def write(shape, arguments):
    aim = pair_shape(shape).aim(arguments)
    before = await aim.read(shape.read)
    aim = aim.refreshed(before, before)
    shape.answer(shape.write, aim.arguments)
    return aim, before, await aim.read(shape.read)


@pytest.mark.parametrize("make", SHAPES)
async def test_a_write_is_previewed_proved_and_undone(make):
    shape = make()
    shape.edit(shape.ids[4], 71.09)
    aim, before, after = await write(shape, shape.arguments(shape.ids[4], 74.6))
    assert "Cable reel 5" in aim.name(before)
    (change,) = [each for each in aim.compare(before) if not each.is_same]
    assert (float(change.now), float(change.requested), change.is_proved) == (71.09, 74.6, False)
    assert foresee_undo(aim, before, ()) == "unknown"
    assert plan_undo(aim, before, after, ()).arguments is None

    back = judge(aim, before, after)
    assert (back.shows, back.unasked, back.refuted) == (True, [], set())
    assert aim.is_unchanged(after, back.proved)
    assert not aim.is_unchanged(before, back.proved)
    assert aim.find_stale(before, after) == [change.label]
    assert foresee_undo(aim, before, back.proved) == "yes"

    undo = plan_undo(aim, before, after, back.proved)
    shape.answer(undo.tool, undo.arguments)
    assert shape.ledger == [(shape.ids[4], 74.6), (shape.ids[4], 71.09)]


@pytest.mark.parametrize("make", SHAPES)
async def test_a_refusal_is_not_shown_and_proves_nothing(make):
    shape = make()
    shape.locked.add(shape.ids[0])
    back = judge(*await write(shape, shape.arguments(shape.ids[0], 74.6)))
    assert (back.shows, back.proved, back.refuted) == (False, set(), set())


@pytest.mark.parametrize("make", SHAPES)
async def test_a_record_that_is_gone_is_not_read(make):
    shape = make()
    aim = pair_shape(shape).aim(shape.arguments(shape.ids[0], 74.6))
    del shape.products[shape.ids[0]]
    assert aim.can_read
    assert await aim.read(shape.read) is None


async def test_each_record_of_a_list_is_compared_and_put_back():
    shape = Airtable()
    arguments = shape.arguments(shape.ids[0], 20)
    arguments["records"] += shape.arguments(shape.ids[1], 30)["records"]
    aim, before, after = await write(shape, arguments)
    assert len(set(aim.keys)) == 2
    assert [(each.record, each.now) for each in aim.compare(before)] == [("Cable reel 1", 11.5), ("Cable reel 2", 12.5)]
    undo = plan_undo(aim, before, after, judge(aim, before, after).proved)
    shape.answer(undo.tool, undo.arguments)
    assert shape.costs()[:2] == [11.5, 12.5]


async def test_a_row_that_a_batch_drops_is_noticed():
    shape = HubSpot()
    shape.locked.add("102")
    arguments = shape.arguments("101", 20)
    arguments["inputs"] += shape.arguments("102", 30)["inputs"]
    assert judge(*await write(shape, arguments)).shows is False


async def test_an_id_cannot_alter_a_query():
    shape = Salesforce()
    asked = []

    async def read(name, arguments):
        asked.append(arguments)

    assert await pair_shape(shape).aim(shape.arguments("x' OR Id != 'x", 1)).read(read) is None
    assert asked == []
