"""Recipes: what to train and how. The built-in ones are the TOML files here."""
