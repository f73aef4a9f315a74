"""Where the figures of a page are, and which caption each has."""
