"""Write alt text into a copy of a PDF. Only the reading processes import pikepdf."""
