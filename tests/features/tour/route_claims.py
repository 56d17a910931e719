"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "It starts a user's own run.": ["POST /api/tour"],
}
