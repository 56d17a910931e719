"""Admins choose, offer and test models here, and keep groups from providers."""
