"""What the running text says about a figure."""
