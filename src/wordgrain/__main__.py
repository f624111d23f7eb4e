from wordgrain.cli import main

main()
