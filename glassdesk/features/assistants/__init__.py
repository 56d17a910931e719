"""Admins make assistants here. The registry that chats read is `runtime/assistants.py`."""
