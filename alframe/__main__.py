from alframe.cli import main

main()
