"""Making a blind sheet, and filling it in as a person would."""

import csv

import openpyxl

from tests import commands

TOKEN = "Goldsmith token"


def make(folder, name="Dr Lee", *options, file="sheet.xlsx", round=1):
    path = folder / file
    commands.run("round", "sheet", "support", round, "--for", name, "--out", path, *options)
    return path


def rows_of(path):
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))
    headings, *rows = openpyxl.load_workbook(path)["Cases"].values
    return [dict(zip(headings, row, strict=True)) for row in rows]


def filled(path, cells):
    """Writes into the workbook. `cells` takes a row and its place, and gives values by heading."""
    book = openpyxl.load_workbook(path)
    headings = [cell.value for cell in book["Cases"][1]]
    for place, row in enumerate(rows_of(path)):
        for heading, value in cells(row, place).items():
            cell = book["Cases"].cell(place + 2, headings.index(heading) + 1, value)
            cell.data_type = "s"
    book.save(path)
    return path


def as_csv(path, rows, **dialect):
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, rows[0], **dialect)
        table.writeheader()
        table.writerows(rows)
    return path


def bring_back(path, *options):
    return commands.run("import", "labels", "support", path, *options)
