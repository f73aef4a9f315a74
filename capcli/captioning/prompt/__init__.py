"""What a model is asked, in training and in use."""
