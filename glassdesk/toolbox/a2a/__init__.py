"""These modules call another agent over A2A, as if it were a server with one tool."""
