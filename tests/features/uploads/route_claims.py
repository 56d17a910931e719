"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "They change a user's own files and outbox.": [
        "POST /api/files",
        "DELETE /api/files/{file_id}",
        "POST /files/{file_id}/delete",
        "POST /files/outbox/{message_id}/delete",
    ],
}

OVERWRITE_NOTHING = {
    "They name a file or a mail, which is never edited.": [
        "POST /files/{file_id}/delete",
        "POST /files/outbox/{message_id}/delete",
    ],
}
