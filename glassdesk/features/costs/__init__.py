"""This feature shows what each group has used and cost, and keeps the groups' monthly budgets."""
