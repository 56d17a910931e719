"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "They change a user's own files and outbox.": [
        "POST /api/files",
        "POST /files",
        "POST /files/tables/{name}",
        "DELETE /api/files/{file_id}",
        "POST /files/{file_id}/delete",
        "POST /files/outbox/{message_id}/delete",
    ],
}

OVERWRITE_NOTHING = {
    "It adds a file, under a name of its own.": ["POST /files"],
    "They name a file or a mail, which is never edited.": [
        "POST /files/{file_id}/delete",
        "POST /files/outbox/{message_id}/delete",
    ],
}
