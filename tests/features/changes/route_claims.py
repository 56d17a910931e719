"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "They start a run, whose calls the log of calls records.": [
        "POST /api/changes",
        "POST /api/changes/{change_id}/undo",
        "POST /api/changes/{change_id}/retry",
    ],
}
