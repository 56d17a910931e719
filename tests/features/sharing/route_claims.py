"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "They change who can read a user's own chat, or make a chat.": [
        "PUT /api/threads/{thread_id}/shares",
        "POST /api/threads/{thread_id}/copy",
        "POST /threads/{thread_id}/share",
        "POST /threads/{thread_id}/withdraw",
        "POST /shared/{thread_id}/copy",
    ],
}

OVERWRITE_NOTHING = {
    "It names one reader, and is refused if the chat has gone on.": ["POST /threads/{thread_id}/share"],
    "It names one reader, and a withdrawal must hold whatever has changed.": ["POST /threads/{thread_id}/withdraw"],
    "It adds a chat.": ["POST /shared/{thread_id}/copy"],
}
