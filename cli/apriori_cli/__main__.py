from apriori_cli.main import main

main()
