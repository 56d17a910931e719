"""This feature lets a user share a chat with colleagues, who can read it and go on in a copy of their own."""
