"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "It sends a test message.": ["POST /admin/notices/{channel_id}/test"],
}

OVERWRITE_NOTHING = {
    "It adds an address, and refuses one that the group has.": ["POST /admin/notices"],
    "They name an address, which no page edits.": [
        "POST /admin/notices/{channel_id}/test",
        "POST /admin/notices/{channel_id}/remove",
    ],
}
