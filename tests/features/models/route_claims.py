"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "It saves nothing.": ["POST /admin/model/test"],
}

OVERWRITE_NOTHING = {
    "It saves nothing.": ["POST /admin/model/test"],
}
