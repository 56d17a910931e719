"""These pages list, make and edit schedules, and give them standing approvals."""
