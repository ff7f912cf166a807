"""The parts of `tensordojo.torch`."""
