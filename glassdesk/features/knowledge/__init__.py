"""Lets a team keep collections of documents, search them, and check what an answer quotes from them."""
