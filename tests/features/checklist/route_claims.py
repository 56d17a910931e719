"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "It only hides a reminder.": ["POST /admin/checklist"],
}

OVERWRITE_NOTHING = {
    "Its button names the state that it wants.": ["POST /admin/checklist"],
}
