"""A change that depends on what its maker last saw, on both databases."""

import asyncio

from glassdesk.store import preferences
from glassdesk.store.db.expectations import Stale, expecting, version_of


def colour(session):
    return preferences.get(session, "colour")


async def test_of_changes_made_from_one_sight_one_holds(db):
    await db.run(preferences.put, "colour", "red")

    async def paint(new):
        with expecting(colour, version_of("red")):
            await db.run(preferences.put, "colour", new)
        return new

    outcomes = await asyncio.gather(*(paint(f"blue {n}") for n in range(12)), return_exceptions=True)
    assert [each for each in outcomes if not isinstance(each, Stale)] == [await db.run(colour)]


async def test_it_binds_each_write_until_its_own_change_and_none_after(db):
    await db.run(preferences.put, "colour", "red")
    with expecting(colour, version_of("red")) as expectation:
        await db.run(preferences.put, "shape", "round")
        assert not expectation.is_over
        await db.run(preferences.put, "colour", "blue")
        await db.run(preferences.put, "colour", "green")
    assert await db.run(colour) == "green"
