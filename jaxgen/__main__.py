from jaxgen.cli.main import main

main()
