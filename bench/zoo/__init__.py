"""The pretrained models that Dojo is tried on."""
