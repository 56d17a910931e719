"""This feature has the pages and routes for users, their accounts and single sign-on."""
