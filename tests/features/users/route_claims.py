"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

OVERWRITE_NOTHING = {
    "They only add.": ["POST /account/tokens", "POST /admin/users"],
    "It names a token, which is never edited.": ["POST /account/tokens/{token_id}/revoke"],
    "It shows no stored value, and so sends none back.": ["POST /account/password"],
}
