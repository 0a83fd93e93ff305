"""Has LibreOffice open a sheet, type into it, sort it and save it. The system's Python runs this.

Its arguments are the sheet, and JSON with the cells to type by each row's question.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.table import TableSortField

FORMATS = {
    "xlsx": {"FilterName": "Calc MS Excel 2007 XML"},
    "csv": {"FilterName": "Text - txt - csv (StarCalc)", "FilterOptions": "44,34,76"},
}


def properties(**values):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


def desktop_at(pipe):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
    for _ in range(600):
        try:
            context = resolver.resolve(f"uno:{pipe}StarOffice.ComponentContext")
            return context.ServiceManager.createInstance("com.sun.star.frame.Desktop")
        except NoConnectException:
            time.sleep(0.1)
    raise SystemExit("LibreOffice did not start.")


def work_on(document, typed):
    tab = document.Sheets.getByName("Cases")
    table = tab.createCursor()
    table.gotoEndOfUsedArea(True)
    table = tab.getCellRangeByPosition(0, 0, table.RangeAddress.EndColumn, len(typed))
    headings, *rows = table.getDataArray()
    for place, row in enumerate(rows, 1):
        for heading, text in typed[row[headings.index("Question")]].items():
            tab.getCellByPosition(headings.index(heading), place).setPropertyValue(
                "FormulaLocal", text
            )
    by_question = TableSortField(Field=headings.index("Question"), IsAscending=False)
    fields = uno.Any("[]com.sun.star.table.TableSortField", (by_question,))
    table.sort(properties(SortFields=fields, ContainsHeader=True))


sheet, pipe = Path(sys.argv[1]), f"pipe,name=goldsmith-{os.getpid()};urp;"
profile = f"-env:UserInstallation={(sheet.parent / 'profile').as_uri()}"
with subprocess.Popen(["soffice", "--headless", "--norestore", profile, f"--accept={pipe}"]):
    desktop = desktop_at(pipe)
    try:
        opened = desktop.loadComponentFromURL(sheet.as_uri(), "_blank", 0, properties(Hidden=True))
        work_on(opened, json.loads(sys.argv[2]))
        for ending, how in FORMATS.items():
            opened.storeToURL(sheet.with_name(f"saved.{ending}").as_uri(), properties(**how))
        opened.close(True)
    finally:
        desktop.terminate()
