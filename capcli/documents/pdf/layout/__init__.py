"""From the text of a page to its lines, blocks and captions."""
