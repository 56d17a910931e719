"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "They add, change or run a user's own schedule, and give no standing approval.": [
        "PATCH /api/schedules/{schedule_id}",
        "POST /api/schedules/{schedule_id}/run",
        "POST /schedules/new",
        "POST /schedules/{schedule_id}/edit",
    ],
}

OVERWRITE_NOTHING = {
    "It only adds.": ["POST /schedules/new"],
}
