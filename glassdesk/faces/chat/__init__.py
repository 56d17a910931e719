"""This package serves the chat page, which is built on Chainlit."""
