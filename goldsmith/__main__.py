from goldsmith.cli import main

main(prog_name="goldsmith")
