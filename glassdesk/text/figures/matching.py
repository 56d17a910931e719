"""Gives each figure of an answer its source."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from glassdesk.text.figures import dates, ids, numbers
from glassdesk.text.figures.index import Index
from glassdesk.text.figures.markdown import past_emphasis, prose_of
from glassdesk.text.figures.mentions import Span, narrowed, read

_RULES = (*dates.RULES, *ids.RULES, numbers.IN_ANSWER)
_Found = tuple[int, int, str | None]


@dataclass(frozen=True)
class Figure:
    text: str
    start: int
    end: int  # a mark may go here without breaking the Markdown
    source: str | None


def sourced(answer: str, sources: Sequence[tuple[str, str]]) -> list[Figure]:
    """The figures of a Markdown answer, in order. Of the (id, text) sources, the first exact one wins,
    else the first that rounds to the figure."""
    return sourced_for_sure(answer, sources)[0]


def sourced_for_sure(answer: str, sources: Sequence[tuple[str, str]]) -> tuple[list[Figure], bool]:
    """Also says whether all are exact, so that no later source could change them."""
    prose, links = prose_of(answer)
    mentions = sorted(read(narrowed(prose), _RULES), key=lambda mention: mention.start)
    if not mentions:
        return [], True
    index = Index(text for _, text in sources)
    found = [
        (mention.start, mention.end, None if rank is None else sources[rank][0])
        for mention in mentions
        if (rank := index.rank_of(mention)) is not None or not mention.doubtful
    ]
    figures = [Figure(answer[start:end], start, end, source) for start, end, source in _placed(answer, found, links)]
    return figures, all(map(index.has_exactly, mentions))


def _placed(answer: str, found: Iterable[_Found], links: Sequence[Span]) -> list[_Found]:
    """A link cannot hold a mark, so it becomes one figure, which has a source if all of its figures have."""
    placed: list[_Found] = []
    for start, end, source in found:
        link = bisect_right(links, start, key=lambda span: span[0]) - 1
        span = links[link] if link >= 0 and start < links[link][1] else (start, end)
        start, end = past_emphasis(answer, *span)
        if placed and end <= placed[-1][1]:
            placed[-1] = placed[-1] if source else (*placed[-1][:2], None)
        else:
            placed.append((max(start, placed[-1][1]) if placed else start, end, source))
    return placed
