"""Choosing how a file is read, in the real window."""

from PySide6.QtWidgets import QComboBox

from tests.data.tables import workbook


def test_a_refused_workbook_offers_its_other_sheets(user, tmp_path):
    sheets = {"Years": [["Farm", *(f"Year {year}" for year in range(90))]], "Herd": [["Farm", "Cows"], ["Elm", 3]]}
    (tmp_path / "herd.xlsx").write_bytes(workbook(sheets))
    user.open(tmp_path / "herd.xlsx")
    user.choose("Sheet", "Herd")
    user.click("Try again")
    assert user.document.setup.table.names == ("Farm", "Cows")


def test_each_encoding_shows_a_word_as_it_would_be_read(user, tmp_path):
    (tmp_path / "towns.csv").write_bytes("Town,Size\nZürich,1\nKöln,2\n".encode("cp1252"))
    user.open(tmp_path / "towns.csv")
    user.click("Change the reading")
    box = user.find(QComboBox, "Encoding")
    options = [box.itemText(index) for index in range(box.count())]
    assert options[0] == "Western European (guessed)"
    assert {"Western European: Zürich", "Cyrillic: Zьrich"} <= set(options)
