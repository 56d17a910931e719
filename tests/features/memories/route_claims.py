"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "They change a user's own memories.": [
        "POST /api/memories",
        "PATCH /api/memories/{memory_id}",
        "DELETE /api/memories/{memory_id}",
        "POST /memories",
        "POST /memories/{memory_id}",
        "POST /memories/{memory_id}/delete",
    ],
}

OVERWRITE_NOTHING = {
    "It only adds.": ["POST /memories"],
}
