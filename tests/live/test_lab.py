import json


def test_a_brief_desert_runs_on_the_real_engine_and_replays_with_none(gguf, cli, tmp_path, monkeypatch):
    small = ["--set=preset=crowded", "--set=agents=14", "--set=turns=3", "--set=threshold=8", "--arm=persona"]
    result = cli("lab", "run", "desert", "--model", gguf, "--seeds=1", "--out", tmp_path / "out", "--json", *small)
    found = json.loads(result.out)["results"]["arms"]["persona"]
    assert found["mechanisms"]["reflection"] > 0 and 0 < found["measures"]["helpfulness"]["mean"] < 1
    run = tmp_path / "out/persona-seed-1.db"
    assert json.loads(cli("lab", "ask", run, "Ama", "Are you thirsty?", "--json").out)["answer"]
    monkeypatch.setattr("companion.model.process.Child.__init__", None)
    assert cli("lab", "replay", run).code == 0
