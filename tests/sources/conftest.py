import pytest


@pytest.fixture
def shelf(tmp_path):
    (tmp_path / "shelf").mkdir()
    return tmp_path / "shelf"


@pytest.fixture
def found(companion):
    """The passages of the added documents and feeds that have a word, as headings and texts."""
    return lambda word: [(one.heading, one.text) for one in companion._app.library.excerpts.search([word], 10)]
