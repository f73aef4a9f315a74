"""Keep what a run has finished, so that it can go on later."""
