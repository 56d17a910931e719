"""Says in plain words what an SQL query counts. Its modules import sqlglot, so they are imported when first needed."""

from functools import lru_cache

from glassdesk.core.i18n import language

# A longer query has no short description, and parsing it would hold up the page.
MAX_LENGTH = 3000


def describe_query(sql: str) -> str | None:
    """Returns words such as "Sum of Revenue, where Branch is North", or None if they would not be the whole truth."""
    if len(sql) > MAX_LENGTH:
        return None
    return _describe_in(language.get(), sql)


@lru_cache(1000)
def _describe_in(_language: str | None, sql: str) -> str | None:
    from glassdesk.text.query_words.clauses import describe_select

    return describe_select(sql)
