"""This feature lets users rate their answers, and send a rated answer to the admins."""
