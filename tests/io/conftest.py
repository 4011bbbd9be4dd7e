import openpyxl
import pytest


@pytest.fixture
def write_file(tmp_path):
    """Return a function that writes text or bytes without newline translation, and returns the path."""

    def write_content(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write_content


@pytest.fixture
def write_workbook(tmp_path):
    """Return a function that writes a workbook with one sheet per keyword, and returns the path."""

    def write_sheets(name="table.xlsx", **sheets):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for title, rows in sheets.items():
            sheet = workbook.create_sheet(title)
            for row in rows:
                sheet.append(row)
        workbook.save(tmp_path / name)
        return tmp_path / name

    return write_sheets
