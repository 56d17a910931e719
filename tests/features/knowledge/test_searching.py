import asyncio

import numpy as np
import pytest

from glassdesk.agent.assistants import Assistant
from glassdesk.core.errors import Forbidden, NotFound
from glassdesk.faces.cli.backup import backup, restore
from glassdesk.features.knowledge import index, search
from glassdesk.features.knowledge.queries.passages import Indexed
from glassdesk.features.knowledge.terms import hash_terms
from glassdesk.inference.lexical import WordIndex
from glassdesk.store import accounts
from tests.support.in_process import ask, scripted_settings
from tests.support.scripted_model import Call

HANDBOOK = "Our office is in Berlin.\fLunch is repaid up to 15 euros a day.\f出張の宿泊費は一泊一万円までです。"
BOTH_DATABASES = ["sqlite", pytest.param("postgresql", marks=pytest.mark.postgres)]


@pytest.mark.parametrize("database_url", BOTH_DATABASES, indirect=True)
async def test_a_search_finds_by_meaning_and_by_words_and_not_what_was_removed(team):
    collection = await team.collect("Policies", None, {"handbook.txt": HANDBOOK, "weather.md": "Bring an umbrella."})
    step = await team.step_for("food")
    assert step.untrusted
    assert step.decision == "allow"
    assert [link.name for link in step.links] == ["handbook.txt, page 2"]
    assert (await team.search("宿泊費"))["passages"][0]["page"] == 3
    assert await team.search("invoice") == {"passages": [], "notes": ["No good match was found in the documents."]}

    handbook, _weather = await team.documents_in(collection)
    await team.service.remove_document(team.admin, collection.id, handbook.id)
    assert await team.find("food") == []
    assert await team.find("rain") == ["weather.md"]


async def test_grants_hold_from_the_next_search_and_filter_before_ranking(team):
    runtime = team.runtime
    ana = await runtime.accounts.create("ana", "member", groups=["finance"])
    ben = await runtime.accounts.create("ben", "member")
    crowd = "\f".join(f"Lunch lunch lunch {number}" for number in range(50))
    secret = await team.collect("Board", ["Finance"], {"board.txt": crowd})
    await team.collect("Open", None, {"open.txt": "Lunch in town is on the house."})
    await team.collect("Diary", [], {"diary.txt": "I like the rain."}, owner=ben)
    assert await team.find("lunch", ben) == ["open.txt"]
    assert await team.find("rain") == []
    assert "Board" not in (await team.step_for("lunch", ben, collection=secret.id)).result

    [cited, *_rest] = (await team.search("lunch", ana, collection="board"))["passages"]
    passage_id = cited["link"].rpartition("/")[2]
    assert (await team.service.open_passage(ana, passage_id)).number == cited["page"]
    with pytest.raises(Forbidden):
        await team.service.change(ana, secret.id, {"groups": None})
    await runtime.db.run(accounts.change, "ana", {"groups": []})
    assert await team.find("lunch", ana) == ["open.txt"]
    await team.service.change(team.admin, secret.id, {"groups": None})
    assert "board.txt" in await team.find("lunch", ben)
    await team.service.change(team.admin, secret.id, {"groups": []})
    assert await team.find("lunch", ben) == ["open.txt"]
    with pytest.raises(NotFound):
        await team.service.open_passage(ana, passage_id)


async def test_the_tool_is_offered_only_with_a_collection_and_an_assistant_searches_only_its_own(team, model):
    model.play("Hello.")
    await ask(team.runtime)
    assert "knowledge__search" not in model.offered

    await team.collect("Policies", [], {"handbook.txt": HANDBOOK})
    await team.collect("Menus", [], {"menu.txt": "Lunch is soup."})
    await team.runtime.assistants.save(Assistant(name="hr", instructions="Help.", tools=[], collections=["policies"]))
    model.play(Call("knowledge__search", query="lunch"), 'It says "up to 15 euros a day" and "dinner is free".')
    run = await ask(team.runtime, assistant="hr")
    assert "knowledge__search" in model.offered
    assert "menu.txt" not in run.steps[0].result
    assert run.notices == [
        "Checked: “up to 15 euros a day” stands in handbook.txt, page 2. "
        "“dinner is free” is not in the passages that were found: do not rely on it as a quotation."
    ]

    model.play(Call("knowledge__search", query="invoice"), "Within 30 days.")
    assert (await ask(team.runtime)).notices == ["No good match was found in the documents."]


async def test_the_user_is_told_if_an_answer_rests_on_loose_matches_alone(start_team, model):
    async with start_team(embedding_model="none") as team:
        await team.collect("Policies", [], {"handbook.txt": HANDBOOK})
        model.play(Call("knowledge__search", query="office dress code"), "Suits.")
        run = await ask(team.runtime)
    assert run.notices == ["No good match was found. The nearest passages may not answer the question."]


def test_a_passage_that_is_only_fairly_close_is_a_good_match_if_it_stands_out():
    assert search.are_good_by_meaning(np.array([0.27, 0.1, 0.1, 0.05, 0.05])).tolist() == [True] + [False] * 4
    assert not search.are_good_by_meaning(np.array([0.35, 0.33, 0.3, 0.3, 0.28])).any()


async def test_without_a_model_words_are_searched_and_the_vectors_follow_once_there_is_one(start_team, embeddings):
    async with start_team(embedding_model="none") as team:
        await team.collect("Policies", [], {"handbook.txt": HANDBOOK})
        assert await team.find("lunches") == ["handbook.txt"]
        assert "no embedding model is set" in str((await team.search("food"))["notes"])
    async with start_team() as team, asyncio.timeout(30):
        while not await team.find("food"):
            await asyncio.sleep(0.05)
        embeddings.wider = 3
        assert "by words" in str((await team.search("food"))["notes"])
        while not await team.find("food"):
            await asyncio.sleep(0.05)


@pytest.mark.slow
async def test_a_backup_holds_collections_and_a_deleted_user_leaves_none(start_team, tmp_path, model, embeddings):
    async with start_team() as team:
        ana = await team.runtime.accounts.create("ana", "member")
        await team.collect("Policies", None, {"handbook.txt": HANDBOOK}, owner=ana)
        await backup(team.runtime.settings, tmp_path / "backup.zip")
        await team.runtime.db.run(accounts.remove, ana)
        stored = b"".join(path.read_bytes() for path in (tmp_path / "data").glob("glassdesk.db*"))
        assert b"Lunch is repaid" not in stored
        assert await team.find("food") == []
    elsewhere = scripted_settings(tmp_path / "new", model)
    await restore(elsewhere, tmp_path / "backup.zip")
    async with start_team(data_dir=elsewhere.data_dir) as team:
        assert await team.find("food") == ["handbook.txt"]


async def test_a_change_reaches_the_segments_that_it_touches(team, monkeypatch):
    monkeypatch.setattr(index, "PASSAGES_IN_SEGMENT", 1)
    collection = await team.collect("Policies", [], {"a.txt": "Lunch at noon.", "b.txt": "Lunch at one."})
    assert await team.find("lunch") == ["a.txt", "b.txt"]
    await team.service.remove_document(team.admin, collection.id, (await team.documents_in(collection))[0].id)
    await team.add(collection, "c.txt", "Lunch at two.")
    assert sorted(await team.find("lunch")) == ["b.txt", "c.txt"]


def test_segments_score_words_as_the_index_of_tools_and_memories_does():
    texts = ["hotels and more hotels", "a cheap hotel near the station", "trains leave the station", "年假有二十八天"]
    rows = [(str(place), hash_terms(text).tobytes(), None) for place, text in enumerate(texts)]
    segments = [index.Segment([Indexed("a", 1, False)], rows[:1]), index.Segment([Indexed("b", 3, False)], rows[1:])]
    for query in ("hotel station", "年假", "the", "nothing known"):
        scores, _coverage = index.score_by_words(segments, np.unique(hash_terms(query)))
        assert scores == pytest.approx(WordIndex(texts).scores(query), abs=1e-5)
