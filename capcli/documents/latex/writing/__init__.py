"""From new texts to a patch."""
