"""Model families: how each lays out its input, and its torch modules."""
