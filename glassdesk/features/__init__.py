"""Each feature is a package here. `wiring.py` lists them, and `faces/routes.py` lists their routes."""
