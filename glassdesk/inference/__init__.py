"""Provides hosted models and the embedded one, each as a LangChain chat model, and the means to search text."""
