"""python tests/trials/states.py STEPS [FIRST_SEED]

Random steps of saying, reminding, correcting, forgetting, backing up, restoring, restarting and clock jumps. After
each, the companion is held against a plain model of what it should hold. Each seed is one companion's hundred steps.
"""

import copy
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from random import Random

from scripted import clock_at, every_byte, script

from companion import Companion
from companion.home.safekeeping import restore
from companion.store.backups import automatic

LIFE = 100
DAY = timedelta(days=1)


@dataclass
class State:
    notes: dict = field(default_factory=dict)
    """By its latest word: all the words that a memory has had."""
    reminders: dict = field(default_factory=dict)
    """By its word: when it is next due, and whether it is daily."""

    def forget(self, words, every_wording):
        for word, all_of in list(self.notes.items()):
            if set(words) & set(all_of if every_wording else [word]):
                del self.notes[word]
        self.reminders = {word: one for word, one in self.reminders.items() if word not in words}


class Run:
    def __init__(self, folder, seed, model):
        self.folder, self.home, self.random, self.model = folder, folder / "home", Random(seed), model
        self.clock, self.state, self.count = clock_at(), State(), 0
        self.own, self.automatic, self.gone = {}, {}, set()
        self.companion = Companion.open(self.home, clock=self.clock)

    def word(self):
        self.count += 1
        return f"zq{self.count:03}x"

    def id_of(self, word):
        return next(one.id for one in self.companion.memories(limit=1000) if one.text == f"I planted {word}.")

    def say(self):
        self.companion.say(f"I planted {(word := self.word())}.")
        self.state.notes[word] = [word]

    def remind(self):
        word, hours, daily = self.word(), self.random.randint(1, 50), self.random.random() < 0.3
        due = self.clock.now() + timedelta(hours=hours)
        if daily:
            self.companion.add_reminder(word, due, every="day")
        else:
            self.companion.say(self.model.reminder(f"in {hours} hours", word))
        self.state.reminders[word] = due, daily

    def correct(self):
        if self.state.notes:
            old, new = self.random.choice(list(self.state.notes)), self.word()
            self.companion.correct(self.id_of(old), f"I planted {new}.")
            self.state.notes[new] = [*self.state.notes.pop(old), new]

    def forget(self):
        word = self.random.choice([*self.state.notes, *self.state.reminders, "qwertyuiop"])
        by_id = word in self.state.notes and self.random.random() < 0.5
        words, backups = self.state.notes[word] if by_id else [word], list(automatic(self.home))
        assert self.companion.forget(self.id_of(word) if by_id else word).unreachable == ()
        assert list(automatic(self.home)) == backups, "a backup went"
        for state in (self.state, *self.automatic.values()):
            state.forget(words, every_wording=by_id)
        self.gone |= set(words)

    def back_up(self):
        self.companion.backup(path := self.folder / f"{self.word()}.zip")
        self.own[path] = copy.deepcopy(self.state)

    def restore(self):
        backups = list(automatic(self.home))
        if not (choices := [*self.own, *backups, *([None] if backups else [])]):
            return
        source = self.random.choice(choices)
        self.companion.close()
        restore(self.home, source, self.clock.now())
        self.state = copy.deepcopy(self.own.get(source) or self.automatic[source or list(self.automatic)[-1]])
        if source in self.own:  # the user's own backup was out of forgetting's reach
            self.gone.clear()
        self.companion = Companion.open(self.home, clock=self.clock)
        self.companion.pause(False)
        self.tick()

    def restart(self):
        self.companion.close()
        everything = b"".join(every_byte(self.home)).lower()
        assert not [word for word in self.gone if word.encode() in everything], "a forgotten word is on the disk"
        self.companion = Companion.open(self.home, clock=self.clock)

    def wait(self):
        self.clock.advance(timedelta(minutes=self.random.choice([10, 90, 400, 1500])))
        self.tick()

    def jump(self):
        """One tick under a wrong clock. It may ring early or again, and must lose and delay nothing."""
        by = self.random.choice([1, -1]) * self.random.choice([2, 30, 1461]) * DAY
        self.clock.advance(by)
        self.tick_and_note_backups()
        self.clock.advance(-by)
        if by == -2 * DAY:  # so near a time is believable, and what rang since then may be owed again
            for one in self.companion.reminders():
                due, _ = self.state.reminders.get(one.text, (self.clock.now(), False))
                assert one.due <= due, f"{one.text} was delayed"
                self.state.reminders[one.text] = one.due, bool(one.repeats)

    def tick(self):
        now, owed = self.clock.now(), []
        for word, (due, daily) in list(self.state.reminders.items()):
            if due <= now:
                owed.append(word)
                del self.state.reminders[word]
                if daily:
                    self.state.reminders[word] = due + ((now - due) // DAY + 1) * DAY, daily
        rung = self.tick_and_note_backups()
        assert sorted(rung) == sorted(owed), f"rang {rung}, and owed {owed}"

    def tick_and_note_backups(self):
        """Returns the words of the reminders that rang."""
        heard = len(self.companion.inbox())
        before = {path: path.stat().st_mtime_ns for path in automatic(self.home)}
        self.companion.tick()
        for path in automatic(self.home):
            if before.get(path) != path.stat().st_mtime_ns:
                self.automatic.pop(path, None)
                self.automatic[path] = copy.deepcopy(self.state)
        return [one.text.split()[1] for one in self.companion.inbox()[heard:] if one.text.startswith("Reminder")]

    def check(self):
        held = [one.text for one in self.companion.memories(limit=1000) if one.text.startswith("I planted")]
        assert sorted(held) == [f"I planted {word}." for word in sorted(self.state.notes)], held
        pending = {one.text: one.due for one in self.companion.reminders()}
        assert pending == {word: due for word, (due, _) in self.state.reminders.items()}, (
            pending,
            self.state.reminders,
        )


WEIGHTS = {
    "say": 5,
    "remind": 3,
    "correct": 2,
    "forget": 2,
    "back_up": 1,
    "restore": 1,
    "restart": 1,
    "wait": 4,
    "jump": 1,
}


def live(seed, steps, model):
    with tempfile.TemporaryDirectory() as folder:
        run = Run(Path(folder), seed, model)
        names = [*run.random.choices(list(WEIGHTS), WEIGHTS.values(), k=steps - 1), "restart"]
        for number, name in enumerate(names):
            try:
                getattr(run, name)()
                run.check()
            except Exception as error:
                error.add_note(f"Seed {seed}, after {' '.join(names[: number + 1])}")
                raise
        run.companion.close()
    return names


if __name__ == "__main__":
    steps, first, (model, _), taken = int(sys.argv[1]), int([*sys.argv, 0][2]), script(), Counter()
    for seed, done in enumerate(range(0, steps, LIFE), first):
        taken.update(live(seed, min(LIFE, steps - done), model))
        print(f"No difference in {taken.total()} steps: {dict(taken)}", flush=True)
