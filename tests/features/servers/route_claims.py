"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "They save nothing.": ["POST /admin/server/test", "POST /admin/servers/preview"],
    "They only ask a server again what it has.": [
        "POST /api/servers/{name}/refresh",
        "POST /admin/servers/{name}/refresh",
    ],
    "They make or decide one call, which the log of calls records.": [
        "POST /api/tools/{server}/{name:path}/call",
        "POST /admin/server/try",
        "POST /admin/server/try/{approval_id}",
    ],
}

OVERWRITE_NOTHING = {
    "They save nothing.": [
        "POST /admin/server/test",
        "POST /admin/servers/preview",
        "POST /admin/servers/{name}/refresh",
        "POST /admin/server/try",
    ],
    "They name an approval or a version of a tool, which is never edited.": [
        "POST /admin/server/try/{approval_id}",
        "POST /admin/servers/{name}/accept",
    ],
    "It shows no stored value, and so sends none back.": ["POST /admin/servers"],
}
