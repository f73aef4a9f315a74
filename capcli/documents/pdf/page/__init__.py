"""What PDFium finds on a page: its text, its marks and its pixels."""
