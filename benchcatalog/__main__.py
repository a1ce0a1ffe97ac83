from benchcatalog.cli import main

main()
