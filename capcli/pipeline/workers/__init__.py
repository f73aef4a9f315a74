"""Where the steps run: in isolated processes, or on a Ray cluster."""
