"""Models as they are trained: built from pretrained weights, and saved as checkpoints."""
