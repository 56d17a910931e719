import asyncio

import pytest

from glassdesk.core.errors import Conflict, Forbidden, Invalid, TooLarge
from glassdesk.features.knowledge.jobs.cutting import LONGEST, cut_into_passages
from glassdesk.features.knowledge.queries import documents, indexing


@pytest.mark.parametrize("sentence", ["Keep each receipt for ten years. ", "收据须保存十年。", "x" * 50])
def test_passages_are_short_and_lose_nothing(sentence):
    page = f"Heading\n\n{sentence * 300}\n\nEnd"
    passages = list(cut_into_passages(page))
    assert max(len(passage.encode()) for passage in passages) <= LONGEST * 1.05
    assert "".join("".join(passages).split()) == "".join(page.split())


async def test_indexing_goes_on_after_a_restart_where_it_stopped(start_team, embeddings):
    pages = "\f".join(f"Rule {number} is about lunch." for number in range(40))
    async with start_team() as team:
        embed = team.runtime.embeddings.of
        has_stalled = asyncio.Event()

        async def embed_once(texts, author):
            if embeddings.texts:
                has_stalled.set()
                await asyncio.Event().wait()
            return await embed(texts, author)

        team.runtime.embeddings.of = embed_once
        collection = await team.service.create(team.admin, "Rules", [])
        document = await team.service.add_document(team.admin, collection.id, "rules.txt", pages.encode())
        await has_stalled.wait()
        [shown] = await team.documents_in(collection)
        assert (shown.status, shown.embedded, shown.passages) == ("indexing", 16, 40)
        assert "still being indexed, and were not searched: 1" in str(await team.search("lunch"))
    async with start_team() as team:
        await team.service.wait_until_found(document)
        assert len(embeddings.texts) == 40
        assert (await team.search("rule 39 lunch"))["passages"][0]["page"] == 40


async def test_a_failing_model_leaves_documents_to_be_found_by_words(team, embeddings):
    embeddings.status = 500
    await team.collect("Rules", [], {"rules.txt": "Lunch is free."})
    assert await team.find("lunch") == ["rules.txt"]


async def test_a_file_that_fails_is_named_and_no_file_is_lost_or_doubled(team, monkeypatch):
    collection = await team.collect("Rules", [], {"rules.txt": "Lunch is free."})
    await team.add(collection, "rules.txt", "Lunch is free.")
    await team.add(collection, "rules.txt", "Lunch costs 5 euros.")
    with pytest.raises(Invalid, match=r"^torn\.pdf: "):
        await team.add(collection, "torn.pdf", "not a PDF")
    monkeypatch.setattr(indexing, "MAX_PASSAGES", 3)
    with pytest.raises(Invalid, match=r"long\.txt: A collection takes 3 passages"):
        await team.add(collection, "long.txt", "One.\fTwo.")
    monkeypatch.setattr(documents, "MAX_DOCUMENTS", 4)
    with pytest.raises(TooLarge, match=r"more\.txt: A collection takes 4 documents"):
        await team.add(collection, "more.txt", "More.")
    assert [(each.name, each.status) for each in await team.documents_in(collection)] == [
        ("long.txt", "failed"),
        ("torn.pdf", "failed"),
        ("rules (2).txt", "ready"),
        ("rules.txt", "ready"),
    ]


async def test_a_collection_follows_its_folder_and_keeps_its_documents_if_that_vanishes(team, tmp_path):
    async def catch_up():
        await team.service.folders.catch_up()
        for document in await team.documents_in(collection):
            if document.status != "failed":
                await team.service.wait_until_found(document)
        return {each.name: each.status for each in await team.documents_in(collection)}

    folder = tmp_path / "shared"
    (folder / "hr").mkdir(parents=True)
    (folder / "hr" / "meals.txt").write_text("Lunch is free.")
    (folder / "old.txt").write_text("Bring an umbrella.")
    (folder / "~$lock.docx").write_text("locked")
    (tmp_path / "outside.txt").write_text("Not shared.")
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    with pytest.raises(Forbidden):
        await team.service.create(await team.runtime.accounts.create("ana", "member"), "Mine", [], str(folder))
    with pytest.raises(Invalid, match="own data"):
        await team.service.create(team.admin, "All", [], str(tmp_path))
    collection = await team.service.create(team.admin, "Shared", None, str(folder))
    assert await catch_up() == {"link.txt": "failed", "hr/meals.txt": "ready", "old.txt": "ready"}
    with pytest.raises(Conflict):
        await team.add(collection, "mine.txt", "Mine.")

    (folder / "old.txt").unlink()
    (folder / "hr" / "meals.txt").write_text("Lunch costs 5 euros.")
    assert await catch_up() == {"link.txt": "failed", "hr/meals.txt": "ready"}
    assert [each["text"] for each in (await team.search("food"))["passages"]] == ["Lunch costs 5 euros."]

    folder.rename(tmp_path / "unmounted")
    assert "hr/meals.txt" in await catch_up()
    assert "There is no folder" in (await team.service.get(team.admin, collection.id)).problem
