"""`python -m trigamma`."""

from trigamma.cli.app import main

main()
