"""This feature saves a run as a routine, and starts routines and workflows."""
