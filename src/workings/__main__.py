from workings.cli import main

main()
