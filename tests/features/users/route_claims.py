"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "A preview stores nothing.": ["POST /api/users/import/preview", "POST /admin/users/import/preview"],
}

OVERWRITE_NOTHING = {
    "They only add.": ["POST /account/tokens", "POST /admin/users", "POST /admin/invitations"],
    "It names a token, which is never edited.": ["POST /account/tokens/{token_id}/revoke"],
    "It shows no stored value, and so sends none back.": ["POST /account/password"],
    "It stores nothing.": ["POST /admin/users/import/preview"],
    "Each row is refused if its user has changed since the preview.": ["POST /admin/users/import/apply"],
    "They touch only a user who has no password yet.": [
        "POST /admin/users/{name}/invite",
        "POST /admin/users/{name}/uninvite",
        "POST /invitation",
    ],
}
