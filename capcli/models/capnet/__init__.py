"""CapNet: a ResNet or a ViT, and a text decoder that reads its features through cross-attention."""
