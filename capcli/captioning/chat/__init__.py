"""Write with a model that follows instructions, whether it runs here or behind an API."""
