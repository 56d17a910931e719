"""An orchestrator and its workers research a topic. Then a chain analyses, writes, and checks the citations."""

import re
from functools import partial
from typing import Annotated

from pydantic import BaseModel, Field

from glassdesk.workflows import Attached, Check, Flow, Inputs, Output, Stopped, chain, orchestrate, workflow

from ._markdown import text


class Topic(Inputs):
    topic: str = Field(min_length=3, max_length=300)
    documents: Annotated[list[str], Attached("documents")] = Field(
        [], max_length=3, description="Names of uploads, to search beside the web"
    )


class Questions(BaseModel):
    questions: list[str] = Field(min_length=1, max_length=4)


class Fact(BaseModel):
    fact: str
    passage: int


class Notes(BaseModel):
    facts: list[Fact] = Field(max_length=4)


class Findings(BaseModel):
    topic: str
    facts: list[str]  # each ends with its source's number
    sources: list[str] = Field(exclude=True)
    analysis: str = ""


class Analysis(BaseModel):
    conclusions: str


class Article(BaseModel):
    markdown: str


class Report(Output):
    sources: list[str]


async def plan_questions(flow: Flow, topic: Topic) -> list[str]:
    return (
        await flow.ask(Questions, "Split this topic into 2 to 4 short questions to search for.", topic.topic)
    ).questions


async def passages_on(flow: Flow, topic: Topic, question: str) -> list[tuple[str, str]]:
    """Each with its source."""
    found = []
    if await flow.has("web_search", "search_web"):
        pages = (await flow.call("web_search", "search_web", query=question[:500])).value["pages"]
        found += [(each["text"], f"[{text(each['title'])}](<{re.sub('[<>]', '', each['url'])}>)") for each in pages]
    for name in topic.documents:
        passages = (await flow.call("uploads", "search_document", file=name, words=question[:1000])).value["passages"]
        found += [(each["text"], f"{text(name)}, page {each['page']}") for each in passages]
    return found


async def analyse(flow: Flow, findings: Findings) -> Findings:
    analysis = await flow.ask(
        Analysis, "Say briefly what these facts show, and where they differ or are silent.", findings
    )
    return findings.model_copy(update={"analysis": analysis.conclusions})


async def write(flow: Flow, findings: Findings) -> Report:
    def bad_citation(article: Article) -> str | None:
        cited = {int(number) for number in re.findall(r"\[(\d{1,4})\]", article.markdown)}
        is_right = cited and cited <= set(range(1, len(findings.sources) + 1)) and "](" not in article.markdown
        return None if is_right else f"cite with [1] to [{len(findings.sources)}] after each claim, and link nothing"

    instructions = "Write a short report from these facts alone. Keep each fact's number in brackets after it."
    article = await flow.ask(Article, instructions, findings, check=bad_citation)
    listed = "\n".join(f"{number}. {source}" for number, source in enumerate(findings.sources, 1))
    return Report(answer=f"{article.markdown}\n\n## Sources\n\n{listed}", sources=findings.sources)


@workflow(cues=r"\bresearch\b|调研|研究|調査|リサーチ")
async def research_report(flow: Flow, topic: Topic) -> Report:
    """Research a topic on the web or in uploaded documents, and write a PDF report with its sources."""
    if not (topic.documents or await flow.has("web_search", "search_web")):
        raise Stopped("There is nothing to search: name an uploaded document, or have an admin set web search up.")

    async def research(flow: Flow, question: str) -> list[tuple[str, str]]:
        if not (passages := await passages_on(flow, topic, question)):
            return []
        numbered = "\n".join(f"Passage {number}: {words}" for number, (words, _source) in enumerate(passages, 1))
        instructions = f"Note what the passages say on this, each fact with its passage's number: {question}"
        notes = await flow.ask(Notes, instructions, numbered, check=partial(_unknown_passage, len(passages)))
        return [(each.fact, passages[each.passage - 1][1]) for each in notes.facts]

    noted = [each for notes in await orchestrate(flow, plan_questions, research, topic) for each in notes]
    sources = list(dict.fromkeys(source for _fact, source in noted))
    facts = [f"{fact} [{sources.index(source) + 1}]" for fact, source in dict.fromkeys(noted)]
    has_facts = Check[Findings](lambda found: None if found.facts else "Nothing was found on this topic.")
    report: Report = await chain(
        flow, Findings(topic=topic.topic, facts=facts, sources=sources), has_facts, analyse, write
    )
    await flow.call("reports", "make_report", title=topic.topic[:200], markdown=report.answer)
    return report


def _unknown_passage(count: int, notes: Notes) -> str | None:
    return None if all(1 <= each.passage <= count for each in notes.facts) else f"passage must be 1 to {count}"
