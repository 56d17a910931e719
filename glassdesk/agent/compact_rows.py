"""Writes the many rows of a query's result as lists, so that a model reads each column's name only once."""

from decimal import Decimal

from glassdesk.core import long_json
from glassdesk.core.builtin_servers import DATA
from glassdesk.core.columns import as_nested_json
from glassdesk.core.steps import Step

# Up to so many rows keep their names, which are easier to read and cost little.
FEW_ROWS = 20


def compact_rows(step: Step, text: str) -> str:
    """Returns a query's result with the same values in fewer tokens. Any other text is returned as it is."""
    if (step.server, step.tool) != (DATA, "query") or step.status != "ok":
        return text
    try:
        result = long_json.loads(text, parse_float=Decimal)
    except ValueError:  # It has been cut.
        return text
    match result:
        case {"rows": [dict(first), *_others] as rows, **fields} if len(rows) > FEW_ROWS:
            cells = [[row.get(name) for name in first] for row in rows]
            return as_nested_json(fields | {"columns": list(first), "rows": cells})
    return text
