"""What a bundle and a library for several targets cost, beside a build made on the machine."""
