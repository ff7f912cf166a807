"""The check from the source: compares a new build with the Python function itself."""
