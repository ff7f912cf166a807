"""What block sparsity gains: in a gated MLP, in GPT-2 and in training."""
