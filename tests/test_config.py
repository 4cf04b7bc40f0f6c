import json
from pathlib import Path

import pytest

from companion import InputError
from companion.config import Settings, change_setting, load_settings


def test_changing_a_setting_keeps_the_file_as_written(tmp_path):
    (tmp_path / "config.toml").write_bytes(b'\xef\xbb\xbf# mine\r\n[Model]\r\nThreads = 2\r\ncache-type = "Q8_0"\r\n')
    settings = change_setting(tmp_path, "model.threads", "6")
    assert (settings.model.threads, settings.model.cache_type) == (6, "q8_0")
    assert (tmp_path / "config.toml").read_text() == '# mine\n[Model]\nThreads = 6\ncache-type = "Q8_0"\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[model]\nthreads = 'many'", "model.threads: Input should be a valid integer"),
        ("[model]\nthread = 2", "did you mean 'threads'"),
        ("[model", "not valid TOML"),
        ("model = 3", "model: must be a table"),
    ],
)
def test_a_broken_config_names_the_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "config.toml").write_text(text)
    with pytest.raises(InputError, match=f"config.toml: .*{cause}"):
        load_settings(tmp_path)


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[1] / "docs/settings.md").read_text(encoding="utf-8")
    for section, table in Settings():
        for name, field in type(table).model_fields.items():
            assert f"| `{section}.{name}` | `{json.dumps(field.default)}` | {field.description} |" in manual


def test_no_break_spaces_around_a_key_are_spaces(tmp_path):
    (tmp_path / "config.toml").write_text("[model]\n\xa0threads\xa0=\xa03\n", encoding="utf-8")
    assert change_setting(tmp_path, "model.gpu_layers", 0).model.threads == 3


def test_a_windows_path_in_double_quotes_gets_a_hint(tmp_path):
    (tmp_path / "config.toml").write_text('[model]\nname = "C:\\Users\\me\\m.gguf"')
    with pytest.raises(InputError, match="single quotes"):
        load_settings(tmp_path)
