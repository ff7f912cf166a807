"""`dojo scale` beside Extra-P."""
