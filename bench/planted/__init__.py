"""Plants faults in emitted C, and counts how many the check of a build catches."""
