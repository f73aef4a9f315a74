"""Data sets: building, importing, labelling, filtering and reading them."""
