"""Many files at once: finding them, reading them in workers, resuming, and Ray."""
