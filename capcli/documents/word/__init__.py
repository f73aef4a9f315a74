"""Word files: read as a zip of XML, and written as a copy."""
