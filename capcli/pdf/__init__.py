"""From a PDF or an image to its figures. `document.open_document` is the way in; docs/extraction.md has the steps."""
