"""The cases of `benchmarks.isolation` for the tool that searches the web."""

from benchmarks.isolation.case import by_length

by_length("web_search.search_web", "query", 50, 501, "too long")
