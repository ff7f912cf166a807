"""The backend of `torch.compile`. Only PyTorch imports this."""
