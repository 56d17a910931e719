"""Admins choose and test the model here."""
