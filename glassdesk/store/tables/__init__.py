"""All tables are defined here, since there is one history of migrations.

A change to one needs a migration in `store/migrations/versions`. A test compares the two.
"""
