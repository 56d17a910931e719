"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "They save nothing.": ["POST /api/rules/check", "POST /admin/policy/check"],
}

OVERWRITE_NOTHING = {
    "It saves nothing.": ["POST /admin/policy/check"],
    "It shows no stored value, and so sends none back.": ["POST /admin/controls/reset"],
}
