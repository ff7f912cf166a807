"""Reads the inner loops of contractions, and times them on LLVM's models of processors."""
