"""Runs work on files and tables as jobs. Each job has a process of its own, which alone imports its heavy libraries.

A large or hostile file can therefore hold up nobody else, and a job that takes too long is simply killed.
"""
