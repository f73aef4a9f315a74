"""One run of a recipe: its samples, its folder, and transformers' Trainer."""
