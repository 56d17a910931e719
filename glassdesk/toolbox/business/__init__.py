"""The built-in business tools: uploads, SQL, Python, charts, reports, mail and web search. See docs/toolbox.md."""
