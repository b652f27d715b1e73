from psr.cli import main

main()
