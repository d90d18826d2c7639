import pytest

from tests.ui.data_page.sales import sales_text


@pytest.fixture
def open_text(user, tmp_path):
    def open_it(text, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        user.open(tmp_path / name)
        if user.dialog:
            user.click("Don't save")
        assert not user.window.notice.text
        return user.workspace.data_page

    return open_it


@pytest.fixture
def page(user, open_text):
    opened = open_text(sales_text())
    user.choose("Column to predict", "Price")
    return opened
