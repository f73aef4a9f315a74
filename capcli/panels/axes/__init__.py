"""Where the plots of a figure are, and what their axes say."""
