import importlib.util
import sys
from pathlib import Path

import pytest


@pytest.fixture
def launcher(tmp_path, monkeypatch):
    """The launcher, with its commands recorded rather than run. Those containing a word in `failing` fail."""
    spec = importlib.util.spec_from_file_location("launch", Path(__file__).parents[2] / "packaging/launch.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.VENV, module.LOG, module.PYTHON = tmp_path, tmp_path / "log", sys.executable
    module.LOG.touch()
    module.ran, module.failing = [], []

    def run(command, **environment):
        module.ran.append(line := " ".join([*command[1:], *environment.values()]))
        if any(word in line for word in module.failing):
            return False
        if "--wheel-dir" in command:
            (folder := Path(command[command.index("--wheel-dir") + 1])).mkdir(parents=True)
            (folder / "built.whl").touch()
        return True

    module.run, module.detect_backend, module.system_command = run, lambda: "cpu", lambda: ""
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in ("COMPANION_BACKEND", "COMPANION_TORCH"):
        monkeypatch.delenv(name, raising=False)
    return module


def test_an_interrupted_set_up_resumes_and_a_finished_one_runs_nothing(launcher):
    launcher.failing = ["--editable"]
    with pytest.raises(launcher.SetupError, match="Run this again to resume"):
        launcher.set_up(testing=False)
    launcher.ran, launcher.failing = [], []
    launcher.set_up(testing=False)
    launcher.set_up(testing=False)
    assert ["--editable" in line for line in launcher.ran] == [True]


def test_without_the_cpu_build_of_torch_it_stops_rather_than_fetch_cuda(launcher):
    launcher.failing = ["+cpu"]
    with pytest.raises(launcher.SetupError, match="CPU build"):
        launcher.set_up(testing=False)
    assert ["+cpu" in line for line in launcher.ran if "torch" in line] == [True, True]


def test_a_gpu_build_that_fails_falls_back_to_the_cpu_and_is_compiled_only_once(launcher):
    launcher.detect_backend, launcher.failing = lambda: "cuda", ["--only-binary", "GGML_CUDA"]
    launcher.install_llama()
    assert ["GGML_CUDA" in line for line in launcher.ran if "--wheel-dir" in line] == [True, False]
    launcher.ran = []
    assert launcher.install_llama_for("cpu")
    assert "built.whl" in launcher.ran[0]


def test_without_the_right_to_install_it_prints_the_line_to_run(launcher, capsys):
    launcher.system_command, launcher.failing = lambda: "apt-get install -y chromium", ["chromium"]
    launcher.install_system_packages()
    assert "sudo apt-get install -y chromium" in capsys.readouterr().err
