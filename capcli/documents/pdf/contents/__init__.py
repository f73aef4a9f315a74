"""What a figure holds, once it is found."""
