"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

OVERWRITE_NOTHING = {
    "It only adds.": ["POST /admin/databases"],
}
