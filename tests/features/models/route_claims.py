"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "It saves nothing.": ["POST /admin/model/test", "POST /admin/model/offers/test"],
}

OVERWRITE_NOTHING = {
    "It saves nothing.": ["POST /admin/model/test", "POST /admin/model/offers/test"],
    "It only adds, and refuses a name that is in use.": ["POST /admin/model/offers"],
}
