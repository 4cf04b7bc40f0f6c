"""What the trials share. Those of the store use the scripted model, so that thousands of turns fit."""

import sys
import zipfile
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

sys.path.insert(0, str(Path(__file__).parents[1]))

from fakes import ScriptedModel, WordEncoder, stand_in

from companion import ManualClock

START = datetime(2027, 1, 4, 9, 0, tzinfo=ZoneInfo("Europe/Lisbon"))


def clock_at(**later):
    return ManualClock(START + timedelta(**later))


def script():
    stand_in(model := ScriptedModel(), encoder := WordEncoder(), setattr)
    model.script |= {"insight": "Nothing.", "support": "No"}
    return model, encoder


def every_byte(home):
    for path in home.rglob("*"):
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                yield from map(archive.read, archive.namelist())
        elif path.is_file():
            yield path.read_bytes()
