"""Users pin chats, and group them in projects that have their own instructions and collections."""
