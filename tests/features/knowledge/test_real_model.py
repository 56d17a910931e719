"""The default embedding model finds a rule by its meaning in each language, and does not vouch for a neighbour."""

import pytest

from glassdesk.core.settings import DEFAULT_EMBEDDING_MODEL
from tests.support.real_models import CACHE, HUB, need

pytestmark = pytest.mark.model

POLICIES = {
    "a.txt": "Lodging is reimbursed up to 180 euros a night. Keep the itemised receipt.",
    "b.txt": "Full-time staff have 28 days of paid annual leave.",
    "c.txt": "工作日加班按基本工资的百分之一百五十支付。",
    "d.txt": "员工参加外部课程，公司每年最多资助八千元学费。",
    "e.txt": "社員が婚姻したときは、祝金として三万円を贈る。",
    "f.txt": "自己都合により退職する者は、三十日前までに所属長へ届け出なければならない。",
}
ASKED = {
    "hotel": "a.txt",
    "ホテル代の上限は？": "a.txt",
    "overtime pay": "c.txt",
    "結婚したらお金はもらえますか": "e.txt",
    "会社を辞めたい": "f.txt",
}


async def test_rules_are_found_by_meaning_across_languages_and_a_neighbouring_subject_is_no_good_match(start_team):
    need(DEFAULT_EMBEDDING_MODEL.removeprefix("local:"), "embeddings/*/model.onnx")
    async with start_team(embedding_model=DEFAULT_EMBEDDING_MODEL, cache_dir=CACHE, hub_url=HUB) as team:
        await team.collect("Policies", [], POLICIES)
        assert {query: (await team.find(query))[0] for query in ASKED} == ASKED
        for query in ("What is the dress code?", "可以带宠物上班吗", "recipe for pancakes"):
            assert (await team.search(query))["notes"][0].startswith("No good match")
