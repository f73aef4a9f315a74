"""What the marks inside a plot show."""
