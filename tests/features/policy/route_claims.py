"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "They save nothing.": [
        "POST /api/rules/check",
        "POST /admin/policy/check",
        "POST /api/rules/trial",
        "POST /admin/policy/trial",
    ],
}

OVERWRITE_NOTHING = {
    "They save nothing.": ["POST /admin/policy/check", "POST /admin/policy/trial"],
    "It shows no stored value, and so sends none back.": ["POST /admin/controls/reset"],
}
