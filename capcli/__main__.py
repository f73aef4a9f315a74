"""`python -m capcli` is the `capcli` command."""

from capcli.cli import main

main()
