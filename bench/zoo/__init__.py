"""Races whole models against other runtimes."""
