"""Holds the chat agent: LangChain's loop, what the model is told, and the parts that workflows are made of."""
