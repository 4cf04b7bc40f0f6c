"""The same seeds give the same results after a kill, on several cores and on a cluster that loses a worker."""

import json
import subprocess
import sys
import threading

import distributed
import psutil
import pytest

STUDY = ["desert", "--arm=persona", "--arm=random", "--set=preset=faithful", "--set=agents=25", "--set=turns=150"]


@pytest.fixture
def expected(lab):
    return lab(*STUDY, seeds=3, out="plain")["results"]


def test_after_a_kill_and_on_two_cores(expected, tmp_path, eventually):
    command = [sys.executable, "-c", "from companion.cli.main import main; main()", "lab", "run", *STUDY]
    options = ["--set=threshold=8", "--policy=scripted", "--seeds=3", "--workers=2", "--out", tmp_path / "out"]
    with subprocess.Popen([*command, *options], stderr=subprocess.DEVNULL) as process:
        eventually(lambda: any(path.stat().st_size > 100_000 for path in tmp_path.glob("out/*.db")))
        workers = psutil.Process(process.pid).children()
        process.kill()
    eventually(lambda: all(not one.is_running() or one.status() == "zombie" for one in workers))
    assert not (tmp_path / "out/summary.json").exists()
    assert json.loads(subprocess.run([*command, *options, "--json"], capture_output=True).stdout)["results"] == expected


def test_on_a_cluster_that_loses_a_worker_midway(expected, lab, tmp_path, eventually):
    options = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 0, "silence_logs": 50}
    with distributed.LocalCluster(**options) as cluster:
        address, scheduler = cluster.scheduler_address, cluster.scheduler
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny", "--no-dashboard"]
        command += ["--nthreads=1", "--host=127.0.0.1", f"--local-directory={tmp_path}"]
        workers = [subprocess.Popen([*command, f"--name=w{n}"], stderr=subprocess.DEVNULL) for n in range(2)]
        lost = []

        def kill_one():
            eventually(lambda: any(one.name == "w0" and one.processing for one in list(scheduler.workers.values())))
            workers[0].kill()
            lost.append(not (tmp_path / "out/summary.json").exists())

        try:
            eventually(lambda: len(scheduler.workers) == 2)
            (killer := threading.Thread(target=kill_one)).start()
            assert lab(*STUDY, "--scheduler", address, seeds=3)["results"] == expected
            killer.join()
            assert lost == [True] and len(scheduler.workers) == 1
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert json.loads((tmp_path / "out/summary.json").read_text())["results"] == expected
