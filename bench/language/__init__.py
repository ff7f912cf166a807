"""Races `dojo generate`'s models against llama.cpp."""
