from lossaudit.cli import run

run()
