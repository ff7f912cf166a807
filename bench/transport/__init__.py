"""`dojo transport` against Wannier90, Kwant and NumPy, and over lengths and ranks."""
