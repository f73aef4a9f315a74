"""Judge a caption, whoever wrote it."""
