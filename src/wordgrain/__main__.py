from wordgrain.cli import program

program()
