"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "They change a user's rating of their own answer.": [
        "PUT /api/runs/{run_id}/rating",
        "DELETE /api/runs/{run_id}/rating",
    ],
}
