"""From the files of a project to one tree, with the inputs read and the macros expanded."""
