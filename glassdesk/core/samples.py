"""Names what ships as a sample, and goes when an admin removes the sample company."""

# Each of these is a sample only until an admin gives it a configuration of their own.
SAMPLE_SERVERS = ("orders", "inventory", "support", "world")
# SQL reads their tables as those of this database.
SAMPLE_DATABASE = "company"
# These built-in tools serve only the sample workflows below.
NUTRITION = "nutrition"
NUTRITION_PLANNERS = ("nutrition_planner", "nutrition_planner_by_goal", "nutrition_planner_declared")
