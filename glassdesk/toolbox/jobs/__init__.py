"""Work on files and tables. Each job runs in a process of its own, which alone imports its heavy libraries.

So a large or hostile file can hold up nobody else, and a job that takes too long is simply killed.
"""
