"""One reader per outside format. Each gives `Found` figures, and errors for the rows that it cannot read."""
