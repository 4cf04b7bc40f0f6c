"""The real Whisper hears what the real Piper says, and the real `companion mcp` answers."""

import asyncio
import json
import re
import sys

import numpy as np
import soundfile
from mcp import Client, StdioServerParameters

from companion.paths import models_folder


def test_it_hears_what_it_speaks_and_keeps_no_sound(cli, gguf, tmp_path, reopen, holding):
    companion = reopen(model="smollm2-135m")
    companion.voice.speak("The garden is full of **yellow** flowers.", said := tmp_path / "said.wav")
    soundfile.write(quiet := tmp_path / "quiet.wav", np.zeros(32000), 16000)
    assert companion.voice.hear(quiet) == ""
    companion.close()
    reply = json.loads(cli("say", "--audio", said, "--speak", out := tmp_path / "out.wav", "--json").out)
    assert re.findall(r"\w+", reply["heard"].lower())[-3:] == ["of", "yellow", "flowers"]
    assert soundfile.info(out).duration > 0.3
    assert holding("WAVEfmt") == []


def test_the_command_serves_recall_while_the_companion_is_open(reopen, home):
    async def recall():
        command = ["-m", "companion", "--home", str(home), "mcp"]
        how = StdioServerParameters(
            command=sys.executable, args=command, env={"COMPANION_MODELS": str(models_folder())}
        )
        async with Client(how) as client:
            return (await client.call_tool("recall", {"query": "which sport?"})).structured_content["result"]

    companion = reopen(model="smollm2-135m")
    for text in ("The boiler is broken.", "I took up rowing."):
        companion.remember(text)
    assert asyncio.run(recall())[0]["text"] == "I took up rowing."
