import io

import openpyxl
import pytest


@pytest.fixture
def workbook():
    """Builds an xlsx file, with another library than the product's, from {title: rows}."""

    def build(sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        file = io.BytesIO()
        book.save(file)
        return file.getvalue()

    return build
