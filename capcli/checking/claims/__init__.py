"""Find the claims in a text that the panels can settle, one kind to a file. A claim that is in doubt passes."""
