"""What LaTeX and Word share: their figures are put together from graphics, and have no place on a page."""
