import json
import zipfile

import pytest

from companion.memory.importers.run import run_import


@pytest.fixture
def bring(companion, tmp_path):
    """Saves a file, or a zip of several, and imports it."""

    def bring(name, content, **options):
        def text(value):
            return value if isinstance(value, str) else json.dumps(value)

        if name.endswith(".zip"):
            with zipfile.ZipFile(tmp_path / name, "w") as archive:
                for member, value in content.items():
                    archive.writestr(member, text(value))
        else:
            (tmp_path / name).write_text(text(content), encoding="utf-8")
        return run_import(companion._app.memory, tmp_path / name, lambda _: None, **options)

    return bring
