"""Limits the size of a report's table, whether it is an earlier result or is written in the report's Markdown."""

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _

MAX_ROWS = 2000
MAX_COLUMNS = 16


def check_table(rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        most = {"rows": MAX_ROWS, "columns": MAX_COLUMNS}
        raise TooLarge(_("A table in a report takes %(rows)d rows and %(columns)d columns at most.", **most))
    if not columns:
        raise Invalid(_("The table has no columns."))
