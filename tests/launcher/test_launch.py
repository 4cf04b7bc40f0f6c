import importlib
import sys
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest

MODULES = ("running", "preflight", "linux_packages", "llama_build", "launch")


@pytest.fixture
def launcher(tmp_path, monkeypatch):
    """The launcher's modules, with commands recorded rather than run. Those with a word of `failing` in them fail."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "packaging")
    modules = {name: importlib.import_module(name) for name in MODULES}
    it = SimpleNamespace(
        **modules, ran=[], failing=["vulkan_probe"], outputs={}, programs=set(), venv=tmp_path / "venv"
    )
    (it.venv / "bin").mkdir(parents=True)

    def run(command, **environment):
        it.ran.append(line := " ".join([*command[1:], *environment.values()]))
        if any(word in line for word in it.failing):
            return False
        if "--wheel-dir" in command:
            (folder := Path(command[command.index("--wheel-dir") + 1])).mkdir(parents=True)
            (folder / "built.whl").touch()
        return True

    stand_ins = {"run": run, "VENV": it.venv, "LOG": tmp_path / "log", "PYTHON": sys.executable}
    stand_ins["output_of"] = lambda *command: it.outputs.get(command[0], "") or it.outputs.get(command[-1], "")
    stand_ins |= {"system_command": lambda: "", "has_long_paths": lambda: True, "lacking_wheels": lambda _: ""}
    stand_ins["sys"] = it.sys = SimpleNamespace(**vars(sys) | {"platform": "linux"})
    stand_ins["tell"] = (told := []).append
    it.told = told
    it.lacking_wheels = it.preflight.lacking_wheels
    for module in modules.values():
        for name in stand_ins.keys() & vars(module).keys():
            monkeypatch.setattr(module, name, stand_ins[name])
    monkeypatch.setattr(it.llama_build, "shutil", SimpleNamespace(which=it.programs.__contains__))
    (tmp_path / "log").touch()
    for name in ("XDG_CACHE_HOME", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "cache"))
    for name in ("COMPANION_BACKEND", "COMPANION_TORCH", "COMPANION_COMPILE"):
        monkeypatch.delenv(name, raising=False)
    it.having = lambda word: [line for line in it.ran if word in line]
    return it


@pytest.mark.parametrize("system", ["linux", "win32", "darwin"])
def test_an_interrupted_set_up_resumes_and_a_finished_one_runs_nothing(launcher, system):
    launcher.sys.platform = system
    launcher.failing.append("--editable")
    with pytest.raises(launcher.running.SetupError, match="Run this again to resume"):
        launcher.launch.set_up(testing=False)
    launcher.failing.pop()
    launcher.launch.set_up(testing=False)
    assert (len(launcher.having("-m venv")), len(launcher.having("--force-reinstall"))) == (1, 1)
    launcher.ran.clear()
    launcher.launch.set_up(testing=False)
    assert launcher.ran == []


@pytest.mark.parametrize(("backend", "arguments"), [("server", []), ("", ["init", "--model", "http://127.0.0.1:1"])])
def test_someone_with_a_server_waits_for_no_compiler_until_they_ask(launcher, monkeypatch, backend, arguments):
    def installs_llama(*arguments):
        launcher.ran.clear()
        launcher.launch.set_up(False, False, arguments)
        return any("llama-cpp-python" in line for line in launcher.ran)

    monkeypatch.setenv("COMPANION_BACKEND", backend)
    assert not installs_llama(*arguments)
    monkeypatch.delenv("COMPANION_BACKEND")
    assert not installs_llama("say", "hello")
    monkeypatch.setenv("COMPANION_BACKEND", "auto")
    assert installs_llama()


def test_another_python_gets_a_fresh_environment(launcher):
    launcher.launch.set_up(testing=False)
    for version, made in ((sys.version.split()[0], 1), ("3.9.1", 2)):
        (launcher.venv / "pyvenv.cfg").write_text(f"home = /usr/bin\nversion = {version}\n")
        launcher.launch.set_up(testing=False)
        assert len(launcher.having("-m venv")) == made
    assert not (launcher.venv / "bin").exists()


@pytest.mark.parametrize(
    ("differences", "advice"),
    [
        ({}, ""),
        ({"python": (3, 15)}, ""),
        ({"system": "win32", "release": ()}, ""),
        ({"system": "darwin", "processor": "aarch64", "release": (15, 1)}, ""),
        ({"python": (3, 10)}, "install 3.11 or newer"),
        ({"usual_python": False}, "usual CPython"),
        ({"release": (2, 31)}, "glibc 2.34"),
        ({"release": ()}, "glibc 2.34"),
        ({"processor": "32"}, "64-bit"),
        ({"system": "win32", "processor": "aarch64"}, "x64 Python"),
        ({"system": "darwin", "release": (15, 1)}, "Intel Macs"),
        ({"system": "darwin", "release": (15, 1), "translated": True}, "install one for Apple silicon"),
        ({"system": "darwin", "processor": "aarch64", "release": (13, 6)}, "update macOS"),
    ],
)
def test_what_cannot_work_is_said_in_one_sentence_before_any_step(launcher, monkeypatch, differences, advice):
    computer = replace(launcher.preflight.Computer("linux", "x86_64", (2, 36), (3, 11)), **differences)
    if not advice:
        assert launcher.preflight._in_the_system(computer) + launcher.preflight._in_the_python(computer) == ""
        return
    monkeypatch.setattr(launcher.launch, "this_computer", lambda: computer)
    with pytest.raises(launcher.running.SetupError, match=advice) as refused:
        launcher.launch.main([])
    assert (launcher.ran, ". " in str(refused.value)) == ([], False)


def test_a_path_that_is_too_long_for_windows_is_named(launcher):
    computer = launcher.preflight.Computer("win32", "x86_64", (), (3, 13), long_paths=False)
    unzipped = PureWindowsPath(r"C:\Users\jonathan\Downloads\desk-companion-main\desk-companion-main")
    assert "too long for Windows" in launcher.preflight.obstacle(computer, unzipped)


def test_a_python_from_the_future_is_refused_only_if_the_index_lacks_something(launcher):
    computer = launcher.preflight.Computer("linux", "x86_64", (2, 40), (3, 19))
    assert launcher.lacking_wheels(computer) == ""  # the index is out of reach, so nothing is known
    launcher.outputs |= dict.fromkeys(("pip", "pyside6-essentials", "numpy", "scipy"), "1.0")
    assert "has no torch yet" in launcher.lacking_wheels(computer)
    launcher.outputs["torch"] = "2.20"
    assert launcher.lacking_wheels(computer) == ""


def test_without_the_cpu_build_of_torch_it_stops_rather_than_fetch_cuda(launcher):
    launcher.failing += ["+cpu", "whl/cpu"]
    with pytest.raises(launcher.running.SetupError, match="CPU build"):
        launcher.launch.set_up(testing=False)
    assert [line.split()[-1] for line in launcher.having("torch")] == ["torch==2.13.0+cpu", "torch>=2.13.0,<3"]


def test_the_gpu_build_of_torch_on_windows_comes_from_its_own_index(launcher, monkeypatch):
    launcher.sys.platform = "win32"
    monkeypatch.setenv("COMPANION_TORCH", "gpu")
    launcher.launch.install_torch()
    assert "whl/cu130" in launcher.ran[-1]


@pytest.mark.parametrize(
    ("system", "toolkit", "index"),
    [
        ("linux", "", "vulkan"),
        ("win32", "", "vulkan"),
        ("linux", "12.8", "cu125"),
        ("linux", "13.1", "cu130"),
        ("linux", "12.0", "cu121"),
        ("win32", "12.2", "cu124"),
    ],
)
def test_an_nvidia_card_gets_a_build_that_its_libraries_can_run(launcher, system, toolkit, index):
    launcher.sys.platform, launcher.failing = system, []
    launcher.outputs |= {"nvidia-smi": "GPU 0: RTX", "nvcc": f"release {toolkit}"}
    launcher.llama_build.install_llama()
    assert [line.split()[-2].rpartition("/")[2] for line in launcher.having("--index-url")] == [index]


def test_a_gpu_build_that_fails_falls_back_to_the_cpu_and_is_compiled_only_once(launcher):
    launcher.outputs |= {"nvidia-smi": "GPU 0: RTX", "nvcc": "release 12.4"}
    launcher.programs.add("nvcc")
    launcher.failing = ["--only-binary", "GGML_CUDA"]
    launcher.llama_build.install_llama()
    assert ["GGML_CUDA" in line for line in launcher.having("--wheel-dir")] == [True, False]
    launcher.ran.clear()
    launcher.outputs.clear()
    launcher.llama_build.install_llama()
    assert (launcher.having("--wheel-dir"), len(launcher.having("built.whl"))) == ([], 1)


def test_models_download_while_it_compiles(launcher, monkeypatch, tmp_path):
    class Child:
        def __init__(self, command, **_):
            launcher.ran.append(" ".join(command[-2:]))

        def __enter__(self):
            return SimpleNamespace(terminate=lambda: launcher.ran.append("ended"))

        def __exit__(self, *_):
            pass

    monkeypatch.setattr(launcher.llama_build, "subprocess", SimpleNamespace(Popen=Child, DEVNULL=None))
    monkeypatch.setenv("COMPANION_COMPILE", "1")
    launcher.launch.set_up(testing=False, fetch=True)
    started = launcher.ran.index("companion.model.fetch_ahead chat")
    assert "--wheel-dir" in launcher.ran[started + 1] and launcher.ran[started + 2] == "ended"
    assert launcher.ran.index(launcher.having("--editable")[0]) < started and not launcher.having("--only-binary")


def test_on_windows_compiled_wheels_stay_out_of_the_home(launcher, tmp_path):
    launcher.sys.platform = "win32"
    assert not launcher.llama_build.wheel_folder("cpu").is_relative_to(tmp_path / "cache/desk-companion")


@pytest.mark.skipif(sys.platform == "win32", reason="it asks for the user's id")
def test_without_the_right_to_install_it_prints_the_line_to_run(launcher, monkeypatch):
    monkeypatch.setattr(launcher.linux_packages, "system_command", lambda: "apt-get install -y chromium")
    launcher.failing.append("chromium")
    launcher.linux_packages.install_system_packages()
    assert "sudo apt-get install -y chromium" in launcher.told[-1]
