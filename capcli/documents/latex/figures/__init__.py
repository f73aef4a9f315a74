"""From the tree of a document to its figures and paragraphs."""
