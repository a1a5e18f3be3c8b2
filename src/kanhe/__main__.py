from kanhe.cli import main

main()
