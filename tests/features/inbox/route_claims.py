"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "They decide one call, which the log of calls records.": [
        "POST /api/approvals/{approval_id}",
        "POST /inbox/{approval_id}",
    ],
    "It decides the calls on one card, which the log of calls records.": ["POST /inbox"],
}

OVERWRITE_NOTHING = {
    "It names an approval, which is never edited.": ["POST /inbox/{approval_id}", "POST /inbox"],
}
