"""The inbox lists the approvals that a user may decide, and takes their decisions."""
