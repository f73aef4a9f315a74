"""A found figure as the words, marks and pictures that it is drawn with."""
