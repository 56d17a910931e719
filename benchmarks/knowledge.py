"""How often a search of a collection finds the right paragraph, and how its time grows with the collection.

    python -m benchmarks.knowledge FOLDER [--passages 100000] [--questions N]

FOLDER has XQuAD's xquad.en.json and xquad.zh.json. The English paragraphs become one document, each on a page of its
own, which is indexed as any upload is. The filler of the large collections is not embedded, since that would take
hours: each of its passages joins halves of two real ones, and has their mean vector with some noise.
It uses the configured embedding model. GLASSDESK_DATABASE_URL can name an empty PostgreSQL database.
"""

import argparse
import asyncio
import json
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sqlmodel import select

from glassdesk.core.concurrency import stop
from glassdesk.core.settings import Settings
from glassdesk.features.knowledge.index import roughen
from glassdesk.features.knowledge.indexer import Indexer
from glassdesk.features.knowledge.queries import documents, indexing
from glassdesk.features.knowledge.search import PassageSearch
from glassdesk.features.knowledge.service import Collections
from glassdesk.gate.request import Call
from glassdesk.store.tables.knowledge import DocumentRow, PassageRow
from glassdesk.wiring import build_runtime

PASSAGES_IN_DOCUMENT = 100
TIMED_QUESTIONS = 60


def paragraphs_in(path):
    return [paragraph for article in json.loads(path.read_bytes())["data"] for paragraph in article["paragraphs"]]


def questions_in(path):
    """Returns each question with the number of its paragraph."""
    numbered = enumerate(paragraphs_in(path), 1)
    return [(each["question"], number) for number, paragraph in numbered for each in paragraph["qas"]]


async def time_call(runtime, admin, *call):
    began = time.perf_counter()
    run = await runtime.sessions.start_call(admin, Call(*call), caller="api")
    await run.task
    seconds = time.perf_counter() - began
    assert (await runtime.sessions.report(admin, run.id)).steps[0].status == "ok"
    return seconds


async def index_paragraphs(runtime, admin, data):
    """Indexes the paragraphs, and meanwhile times a small tool call, which needs the event loop and the database."""
    service = runtime.service(Collections)
    collection = await service.create(admin, "Paragraphs", [])
    pages = [paragraph["context"] for paragraph in paragraphs_in(data / "xquad.en.json")]
    await runtime.embeddings.of(["Load the model."], author=None)
    other_work = ("memories", "recall", {"query": "anything"})
    idle = [await time_call(runtime, admin, *other_work) for _ in range(30)][5:]

    began = time.perf_counter()
    document = await service.add_document(admin, collection.id, "paragraphs.txt", "\f".join(pages).encode())
    indexer = asyncio.create_task(runtime.service(Indexer).keep_indexing())
    found = asyncio.create_task(service.wait_until_found(document))
    busy = []
    while not found.done():
        busy.append(await time_call(runtime, admin, *other_work))
        await asyncio.sleep(0.2)
    await stop(indexer)
    assert found.result().pages == len(pages)
    print(f"{found.result().passages} passages indexed in {time.perf_counter() - began:.0f} s")
    for name, times in (("idle", idle), ("while indexing", busy)):
        print(f"Another call, {name}: median {statistics.median(times) * 1000:.0f} ms, longest {max(times) * 1000:.0f}")
    return collection.id


async def measure_recall(search, collection_id, path, count):
    first = within_five = unmatched = loose = 0
    questions = questions_in(path)[:count]
    for question, page in questions:
        found = await search.find([collection_id], question, author=None)
        pages = [passage.page for passage in found.passages]
        first += pages[:1] == [page]
        within_five += page in pages[:5]
        unmatched += not pages
        loose += bool(pages) and not found.has_good_match
    shares = [f"{number / len(questions):.3f}" for number in (first, within_five, loose, unmatched)]
    print("{}, {} questions: first {}, within 5 {}, loose {}, no match {}".format(path.name, len(questions), *shares))


def add_filler(session, collection_id, name, real, model, random):
    document = DocumentRow(collection_id=collection_id, name=name, size=0, version=name, model=model)
    documents.add(session, document, b"")
    passages, vectors = [], []
    for first, second in random.integers(len(real), size=(PASSAGES_IN_DOCUMENT, 2)):
        one, other = real[first], real[second]
        text = one.text[: len(one.text) // 2] + other.text[len(other.text) // 2 :]
        terms = one.terms[: len(one.terms) // 8 * 4] + other.terms[len(other.terms) // 8 * 4 :]
        vector = np.frombuffer(one.vector, np.float32) + np.frombuffer(other.vector, np.float32)
        vector += random.normal(0, 0.5 / len(vector) ** 0.5, len(vector)).astype(np.float32)
        vector /= np.linalg.norm(vector)
        passages.append((1, text, terms.hex()))
        vectors.append((vector.tobytes(), roughen(vector).tobytes()))
    indexing.add_passages(session, document.id, 0, passages)
    indexing.add_vectors(session, document.id, 0, vectors)
    indexing.change(session, document.id, status="ready", passages=len(passages), pages=1)


async def measure_growth(runtime, admin, search, questions, largest):
    real = await runtime.db.run(lambda session: session.exec(select(PassageRow)).all())
    random = np.random.default_rng(0)
    ids = {}
    for size in (1000, largest):
        ids[size] = (await runtime.service(Collections).create(admin, f"Filler {size}", [])).id
        for number in range(size // PASSAGES_IN_DOCUMENT):
            await runtime.db.run(add_filler, ids[size], f"{number}.txt", real, runtime.embeddings.identity, random)
        began = time.perf_counter()
        await search.find([ids[size]], "Load the index.", author=None)
        print(f"{size} passages: the first search takes {time.perf_counter() - began:.2f} s")

    async def time_search(collection_id, question):
        began = time.perf_counter()
        found = await search.find([collection_id], question, author=None)
        assert not found.is_by_words_alone
        return time.perf_counter() - began

    async def time_tool(collection_id, question):
        return await time_call(runtime, admin, "knowledge", "search", {"query": question, "collection": collection_id})

    for name, measure in (("The search alone", time_search), ("Through the gate", time_tool)):
        # The two sizes take turns, so that other work on the machine slows both alike.
        pairs = [[await measure(id, question) for id in ids.values()] for question, _page in questions]
        small, large = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
        print(f"{name}: {small:.1f} ms at 1000 passages, {large:.1f} ms at {largest}, ratio {large / small:.2f}")


async def main(data, passages, questions):
    with TemporaryDirectory() as folder:
        async with build_runtime(Settings(data_dir=folder, demo=False, runs_per_minute=100_000)).running() as runtime:
            admin = await runtime.accounts.first_admin()
            collection_id = await index_paragraphs(runtime, admin, data)
            search = PassageSearch(runtime.db, runtime.embeddings, lambda: None)
            for language in ("en", "zh"):
                await measure_recall(search, collection_id, data / f"xquad.{language}.json", questions)
            english = questions_in(data / "xquad.en.json")
            await measure_growth(runtime, admin, search, english[:: len(english) // TIMED_QUESTIONS], passages)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--passages", type=int, default=100_000)
    parser.add_argument("--questions", type=int, help="Ask only the first so many in each language.")
    asyncio.run(main(**vars(parser.parse_args())))
