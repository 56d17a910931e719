"""This package holds what all routes share. It knows no feature's routes."""
