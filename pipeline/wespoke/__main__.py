from wespoke.cli.main import main

main()
