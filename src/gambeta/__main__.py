"""`python -m gambeta` is the `gambeta` command."""

from gambeta.cli import main

main()
