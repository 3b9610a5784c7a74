from openended.cli import main

main()
