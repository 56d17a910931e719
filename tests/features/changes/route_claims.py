"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "They start a run, whose calls the log of calls records.": [
        "POST /api/changes",
        "POST /api/changes/{change_id}/undo",
        "POST /api/changes/{change_id}/retry",
        "POST /changes/new",
        "POST /changes/{change_id}/undo",
        "POST /changes/{change_id}/retry",
    ],
    "It stops a run.": ["POST /changes/{change_id}/stop"],
}

OVERWRITE_NOTHING = {
    "They propose a change set, whose card shows the records as they then are.": [
        "POST /changes/new",
        "POST /changes/{change_id}/undo",
        "POST /changes/{change_id}/retry",
    ],
    "It stops a run, and edits nothing.": ["POST /changes/{change_id}/stop"],
}
