"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

OVERWRITE_NOTHING = {
    "It names one reader, and is refused if the chat has gone on.": ["POST /threads/{thread_id}/share"],
    "It names one reader, and a withdrawal must hold whatever has changed.": ["POST /threads/{thread_id}/withdraw"],
    "It adds a chat.": ["POST /shared/{thread_id}/copy"],
}
