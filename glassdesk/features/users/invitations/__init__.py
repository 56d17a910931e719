"""This part of the feature lets a new user choose their own password, by a link that works once."""
