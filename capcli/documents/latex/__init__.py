"""LaTeX projects: read without running TeX, and changed through a patch."""
