"""These pages let people sign in and manage their account, and let admins manage users."""
