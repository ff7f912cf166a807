"""Races the searches from the plain program, for equal numbers of measurements."""
