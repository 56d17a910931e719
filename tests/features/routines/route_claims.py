"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "They start a user's own run.": [
        "POST /api/workflows/{name}/run",
        "POST /api/routines/{name:path}/run",
        "POST /routines/run",
    ],
    "They change a routine, which is its user's own.": [
        "POST /api/routines",
        "PATCH /api/routines/{name:path}",
        "DELETE /api/routines/{name:path}",
        "POST /routines/new",
        "POST /routines/{routine_id}",
        "POST /routines/{routine_id}/remove",
    ],
}

OVERWRITE_NOTHING = {
    "It only adds.": ["POST /routines/new"],
    "It saves nothing.": ["POST /routines/run"],
}
