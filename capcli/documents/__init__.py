"""One reader for each kind of file. `opening.open_document` is the way in."""
