"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "It changes a user's own outbox.": ["DELETE /api/outbox/{message_id}"],
}
