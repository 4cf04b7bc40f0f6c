"""The migrations of 0.1.0, which are never edited. docs/formats.md describes the tables."""

from sqlite_utils import Database, Migrations

migrations = Migrations("companion")


def _run(db: Database, script: str) -> None:
    """Statements are separated by blank lines. `executescript` would commit the migration halfway."""
    for statement in script.strip().split("\n\n"):
        db.execute(statement)


@migrations()
def m001_first(db: Database) -> None:
    _run(
        db,
        """
        CREATE TABLE birth (
            id INTEGER PRIMARY KEY CHECK (id = 1), at TEXT NOT NULL, creed TEXT NOT NULL,
            original_self TEXT NOT NULL, hash TEXT NOT NULL, card TEXT NOT NULL)

        CREATE TRIGGER birth_once BEFORE INSERT ON birth WHEN EXISTS (SELECT 1 FROM birth)
        BEGIN SELECT RAISE(ABORT, 'the creed and the original self are immutable'); END

        CREATE TRIGGER birth_no_update BEFORE UPDATE ON birth
        BEGIN SELECT RAISE(ABORT, 'the creed and the original self are immutable'); END

        CREATE TRIGGER birth_no_delete BEFORE DELETE ON birth
        BEGIN SELECT RAISE(ABORT, 'the creed and the original self are immutable'); END

        CREATE TABLE selves (
            id INTEGER PRIMARY KEY AUTOINCREMENT, at TEXT NOT NULL, self TEXT NOT NULL, cause TEXT NOT NULL)

        CREATE TRIGGER selves_no_replace BEFORE INSERT ON selves WHEN EXISTS (SELECT 1 FROM selves WHERE id = NEW.id)
        BEGIN SELECT RAISE(ABORT, 'the history of the self is append-only'); END

        CREATE TRIGGER selves_no_update BEFORE UPDATE ON selves
        BEGIN SELECT RAISE(ABORT, 'the history of the self is append-only'); END

        CREATE TRIGGER selves_no_delete BEFORE DELETE ON selves
        BEGIN SELECT RAISE(ABORT, 'the history of the self is append-only'); END

        CREATE TABLE episodes (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            kind TEXT NOT NULL, source TEXT NOT NULL, voice TEXT NOT NULL, speaker TEXT NOT NULL, text TEXT NOT NULL,
            at TEXT NOT NULL, epoch REAL NOT NULL, day TEXT NOT NULL, thread TEXT NOT NULL,
            importance INTEGER NOT NULL CHECK (importance BETWEEN 1 AND 10),
            status TEXT NOT NULL DEFAULT 'current', ending TEXT NOT NULL DEFAULT 'complete',
            pinned INTEGER NOT NULL DEFAULT 0, rating INTEGER NOT NULL DEFAULT 0, fiction INTEGER NOT NULL DEFAULT 0,
            origin TEXT NOT NULL DEFAULT '', import_key TEXT UNIQUE)

        CREATE INDEX episodes_by_day ON episodes (day)

        CREATE INDEX episodes_by_thread ON episodes (thread, id)

        CREATE INDEX episodes_by_kind ON episodes (kind, id)

        CREATE TABLE links (
            episode_id INTEGER NOT NULL REFERENCES episodes, relation TEXT NOT NULL,
            source_id INTEGER NOT NULL REFERENCES episodes,
            PRIMARY KEY (episode_id, relation, source_id))

        CREATE INDEX links_by_source ON links (source_id)

        CREATE TABLE passages (
            id INTEGER PRIMARY KEY AUTOINCREMENT, episode_id INTEGER NOT NULL REFERENCES episodes,
            start INTEGER NOT NULL, length INTEGER NOT NULL, words INTEGER NOT NULL, first_person INTEGER NOT NULL,
            asks INTEGER NOT NULL, dated INTEGER NOT NULL, first_day INTEGER NOT NULL, last_day INTEGER NOT NULL)

        CREATE INDEX passages_by_episode ON passages (episode_id)

        CREATE VIRTUAL TABLE passage_words USING fts5 (
            text, content='', tokenize="porter unicode61 remove_diacritics 2 categories 'L* N* M*'")

        CREATE TABLE vectors (
            passage_id INTEGER PRIMARY KEY REFERENCES passages ON DELETE CASCADE,
            embedder TEXT NOT NULL, vector BLOB NOT NULL)

        CREATE TABLE beliefs (
            id INTEGER PRIMARY KEY AUTOINCREMENT, episode_id INTEGER NOT NULL REFERENCES episodes,
            holder TEXT NOT NULL, kind TEXT NOT NULL, topic TEXT NOT NULL, relation TEXT NOT NULL, name TEXT NOT NULL,
            quote TEXT NOT NULL, line INTEGER)

        CREATE INDEX beliefs_by_topic ON beliefs (holder, topic)

        CREATE INDEX beliefs_by_episode ON beliefs (episode_id)

        CREATE INDEX beliefs_by_line ON beliefs (line)

        CREATE INDEX beliefs_by_kind ON beliefs (kind)

        CREATE TABLE tombstones (id INTEGER PRIMARY KEY AUTOINCREMENT, at TEXT NOT NULL, episode_ids TEXT NOT NULL)

        CREATE TABLE chat_context (
            id INTEGER PRIMARY KEY AUTOINCREMENT, role TEXT NOT NULL, text TEXT NOT NULL,
            episode_id INTEGER REFERENCES episodes, noted TEXT NOT NULL, stamp TEXT NOT NULL)

        CREATE TABLE model_calls (
            id INTEGER PRIMARY KEY AUTOINCREMENT, at TEXT NOT NULL, model TEXT NOT NULL, prompt TEXT NOT NULL,
            operation TEXT NOT NULL, outcome TEXT NOT NULL, seconds REAL NOT NULL, prompt_tokens INTEGER NOT NULL,
            evaluated_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL)

        CREATE TABLE journal_pages (day TEXT PRIMARY KEY, line_hashes TEXT NOT NULL)

        CREATE TABLE marks (name TEXT PRIMARY KEY, value INTEGER NOT NULL)
        """,
    )


@migrations()
def m002_browser(db: Database) -> None:
    _run(
        db,
        """
        CREATE TABLE skills (
            id INTEGER PRIMARY KEY AUTOINCREMENT, program TEXT NOT NULL, trusted INTEGER NOT NULL DEFAULT 0,
            passes INTEGER NOT NULL DEFAULT 0, failures INTEGER NOT NULL DEFAULT 0)

        CREATE TABLE attempts (
            id INTEGER PRIMARY KEY AUTOINCREMENT, at TEXT NOT NULL, day TEXT NOT NULL, goal TEXT NOT NULL,
            url TEXT NOT NULL, way TEXT NOT NULL DEFAULT 'model', result TEXT NOT NULL DEFAULT 'unknown',
            lesson TEXT NOT NULL DEFAULT '', skill_id INTEGER REFERENCES skills ON DELETE SET NULL,
            model_calls INTEGER NOT NULL DEFAULT 0, journalled INTEGER NOT NULL DEFAULT 0)

        CREATE INDEX attempts_by_day ON attempts (day)

        CREATE INDEX attempts_to_journal ON attempts (day) WHERE NOT journalled

        CREATE TABLE attempt_steps (
            attempt_id INTEGER NOT NULL REFERENCES attempts ON DELETE CASCADE, number INTEGER NOT NULL,
            action TEXT NOT NULL, url TEXT NOT NULL, took INTEGER, screenshot BLOB NOT NULL,
            PRIMARY KEY (attempt_id, number))

        CREATE TABLE skill_origins (
            skill_id INTEGER NOT NULL REFERENCES skills ON DELETE CASCADE, source TEXT NOT NULL, at TEXT NOT NULL,
            attempt_id INTEGER REFERENCES attempts ON DELETE SET NULL, instance TEXT NOT NULL)

        CREATE INDEX skill_origins_by_skill ON skill_origins (skill_id)

        CREATE TABLE watches (
            id INTEGER PRIMARY KEY AUTOINCREMENT, url TEXT NOT NULL UNIQUE, episode_id INTEGER REFERENCES episodes,
            minutes REAL NOT NULL, line_hashes TEXT NOT NULL, due REAL NOT NULL, failures INTEGER NOT NULL DEFAULT 0)

        CREATE TABLE inbox (episode_id INTEGER PRIMARY KEY REFERENCES episodes)
        """,
    )


@migrations()
def m003_reminders(db: Database) -> None:
    _run(
        db,
        """
        CREATE TABLE reminders (
            id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT NOT NULL, asked_in INTEGER NOT NULL REFERENCES episodes,
            due TEXT NOT NULL, rule TEXT NOT NULL, repeats TEXT NOT NULL, pending INTEGER NOT NULL DEFAULT 1,
            delivered REAL)

        CREATE INDEX reminders_pending ON reminders (id) WHERE pending
        """,
    )


@migrations()
def m004_life(db: Database) -> None:
    _run(
        db,
        """
        CREATE TABLE goals (
            id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, key TEXT NOT NULL, subject TEXT NOT NULL,
            title TEXT NOT NULL, why TEXT NOT NULL, test TEXT NOT NULL, because TEXT NOT NULL,
            serves REAL NOT NULL, grows REAL NOT NULL, creed_line INTEGER NOT NULL, at TEXT NOT NULL, day TEXT NOT NULL,
            planned_on TEXT NOT NULL,
            status TEXT NOT NULL DEFAULT 'planned', retry INTEGER NOT NULL DEFAULT 0, plan TEXT NOT NULL DEFAULT '',
            result TEXT NOT NULL DEFAULT '', made TEXT NOT NULL DEFAULT '', seconds REAL NOT NULL DEFAULT 0,
            beta REAL NOT NULL DEFAULT 0, predicted REAL NOT NULL DEFAULT 0, extrinsic REAL NOT NULL DEFAULT 0,
            intrinsic REAL NOT NULL DEFAULT 0, rating INTEGER NOT NULL DEFAULT 0, reward REAL NOT NULL DEFAULT 0,
            reward_words TEXT NOT NULL DEFAULT '', lesson TEXT NOT NULL DEFAULT '',
            journalled INTEGER NOT NULL DEFAULT 0)

        CREATE INDEX goals_by_key ON goals (key)

        CREATE INDEX goals_by_day ON goals (day)

        CREATE INDEX goals_by_status ON goals (status)

        CREATE INDEX goals_to_journal ON goals (day) WHERE NOT journalled

        CREATE TABLE thoughts (
            goal_id INTEGER NOT NULL REFERENCES goals ON DELETE CASCADE, number INTEGER NOT NULL, parent INTEGER,
            text TEXT NOT NULL, value REAL NOT NULL, harm REAL, verdict TEXT NOT NULL, note TEXT NOT NULL,
            PRIMARY KEY (goal_id, number))

        CREATE TABLE verdicts (question TEXT PRIMARY KEY, odds REAL NOT NULL)

        CREATE TABLE moods (
            id INTEGER PRIMARY KEY AUTOINCREMENT, start REAL NOT NULL, until REAL NOT NULL, mood TEXT NOT NULL,
            beta REAL NOT NULL, episode_id INTEGER REFERENCES episodes)

        CREATE TABLE remarks (
            id INTEGER PRIMARY KEY AUTOINCREMENT, day TEXT NOT NULL, section TEXT NOT NULL, text TEXT NOT NULL,
            evidence TEXT NOT NULL)

        CREATE INDEX remarks_by_day ON remarks (day)

        ALTER TABLE attempts ADD COLUMN task TEXT NOT NULL DEFAULT ''

        ALTER TABLE attempts ADD COLUMN goal_id INTEGER

        CREATE INDEX attempts_by_task ON attempts (task, id)

        ALTER TABLE journal_pages RENAME COLUMN day TO name
        """,
    )


@migrations()
def m005_self(db: Database) -> None:
    _run(
        db,
        """
        ALTER TABLE selves ADD COLUMN author TEXT NOT NULL DEFAULT 'birth'

        ALTER TABLE selves ADD COLUMN evidence TEXT NOT NULL DEFAULT ''

        ALTER TABLE selves ADD COLUMN undoes INTEGER

        DROP TRIGGER selves_no_update

        CREATE TRIGGER selves_no_update BEFORE UPDATE ON selves
        WHEN NOT EXISTS (SELECT 1 FROM marks WHERE name = 'erasing' AND value)
        BEGIN SELECT RAISE(ABORT, 'the history of the self is append-only'); END

        CREATE TABLE suggestions (
            id INTEGER PRIMARY KEY AUTOINCREMENT, at TEXT NOT NULL, field TEXT NOT NULL, line TEXT NOT NULL,
            cause TEXT NOT NULL, evidence TEXT NOT NULL, status TEXT NOT NULL)

        CREATE TABLE snapshots (
            id INTEGER PRIMARY KEY, facts TEXT NOT NULL, salt TEXT NOT NULL, body TEXT NOT NULL,
            body_hash TEXT NOT NULL, hash TEXT NOT NULL)

        CREATE TRIGGER snapshots_no_replace BEFORE INSERT ON snapshots
        WHEN EXISTS (SELECT 1 FROM snapshots WHERE id >= NEW.id)
        BEGIN SELECT RAISE(ABORT, 'snapshots are append-only'); END

        CREATE TRIGGER snapshots_only_erased BEFORE UPDATE ON snapshots
        WHEN (NEW.id, NEW.facts, NEW.salt, NEW.body, NEW.body_hash, NEW.hash)
            != (OLD.id, OLD.facts, '', '', OLD.body_hash, OLD.hash)
        BEGIN SELECT RAISE(ABORT, 'snapshots are append-only'); END

        CREATE TRIGGER snapshots_no_delete BEFORE DELETE ON snapshots
        BEGIN SELECT RAISE(ABORT, 'snapshots are append-only'); END

        CREATE TABLE readings (question TEXT PRIMARY KEY, answer TEXT NOT NULL)

        INSERT INTO marks SELECT name, (SELECT coalesce(max(id), 0) FROM episodes)
        FROM (SELECT 'requests heard' AS name UNION SELECT 'insights weighed')
        """,
    )


@migrations()
def m006_indexes(db: Database) -> None:
    _run(
        db,
        """
        CREATE INDEX episodes_from_user ON episodes (kind, id) WHERE source = 'user'

        CREATE INDEX episodes_from_web ON episodes (thread, origin) WHERE thread = 'web'

        CREATE INDEX goals_that_write ON goals (status, id) WHERE kind IN ('follow up', 'breathe', 'morning note')

        CREATE INDEX goals_by_made ON goals (made)

        CREATE INDEX reminders_by_request ON reminders (asked_in)

        CREATE INDEX attempts_by_skill ON attempts (skill_id, id)

        CREATE INDEX steps_with_screenshots ON attempt_steps (attempt_id) WHERE screenshot != x''

        CREATE INDEX beliefs_by_name ON beliefs (name, id)
        """,
    )
