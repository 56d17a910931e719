"""This feature keeps each user's long-term memory: facts that reach all their chats."""
