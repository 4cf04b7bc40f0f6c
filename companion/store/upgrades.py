"""The migrations since 0.1.0. One that has been released is never edited."""

from sqlite_utils import Database

from companion.store.schema import _run, migrations

__all__ = ["migrations"]


@migrations()
def m007_tools(db: Database) -> None:
    _run(
        db,
        """
        CREATE TABLE actions (
            id INTEGER PRIMARY KEY AUTOINCREMENT, at TEXT NOT NULL, asked_in INTEGER NOT NULL REFERENCES episodes,
            message_id INTEGER NOT NULL REFERENCES episodes, reply_id INTEGER REFERENCES episodes,
            tool TEXT NOT NULL, arguments TEXT NOT NULL, status TEXT NOT NULL, receipt TEXT NOT NULL DEFAULT '',
            state TEXT NOT NULL DEFAULT '{}')

        CREATE INDEX actions_by_message ON actions (message_id)

        CREATE INDEX actions_by_reply ON actions (reply_id)

        CREATE TABLE traces (reply_id INTEGER PRIMARY KEY REFERENCES episodes, lines TEXT NOT NULL)

        CREATE TABLE list_items (
            id INTEGER PRIMARY KEY AUTOINCREMENT, list TEXT NOT NULL, text TEXT NOT NULL,
            asked_in INTEGER REFERENCES episodes, open INTEGER NOT NULL DEFAULT 1)

        ALTER TABLE reminders ADD COLUMN zone TEXT NOT NULL DEFAULT ''

        ALTER TABLE reminders ADD COLUMN ends TEXT NOT NULL DEFAULT ''

        ALTER TABLE reminders ADD COLUMN skipped TEXT NOT NULL DEFAULT ''

        INSERT INTO marks SELECT 'better model to offer', 1 FROM birth
        """,
    )


@migrations()
def m008_sequence(db: Database) -> None:
    _run(
        db,
        """
        ALTER TABLE reminders ADD COLUMN began TEXT NOT NULL DEFAULT ''

        ALTER TABLE reminders ADD COLUMN was_due TEXT NOT NULL DEFAULT ''

        UPDATE reminders SET began = due

        UPDATE reminders SET rule = replace(rule, 'YEARLY;', 'YEARLY;BYMONTH=2;BYMONTHDAY=28,29;BYSETPOS=-1;')
        WHERE rule LIKE 'FREQ=YEARLY;INTERVAL=%' AND substr(due, 6, 5) = '02-29'

        CREATE INDEX reminders_by_delivery ON reminders (delivered)

        ALTER TABLE beliefs ADD COLUMN place REAL NOT NULL DEFAULT 0

        UPDATE beliefs SET place = placed.place FROM (
            SELECT b.id, iif(e.thread = 'chat', max(e.epoch) OVER (PARTITION BY b.line ORDER BY b.id), e.epoch) AS place
            FROM beliefs AS b JOIN episodes AS e ON e.id = b.episode_id) AS placed
        WHERE placed.id = beliefs.id

        DROP INDEX beliefs_by_line

        CREATE INDEX beliefs_by_line ON beliefs (line, place)
        """,
    )


@migrations()
def m009_reading(db: Database) -> None:
    _run(
        db,
        """
        ALTER TABLE beliefs ADD COLUMN statement TEXT NOT NULL DEFAULT ''

        ALTER TABLE beliefs ADD COLUMN meant TEXT NOT NULL DEFAULT 'now'

        ALTER TABLE beliefs ADD COLUMN first_day TEXT NOT NULL DEFAULT ''

        ALTER TABLE beliefs ADD COLUMN last_day TEXT NOT NULL DEFAULT ''

        ALTER TABLE beliefs ADD COLUMN context_id INTEGER REFERENCES episodes

        ALTER TABLE beliefs ADD COLUMN embedder TEXT NOT NULL DEFAULT ''

        ALTER TABLE beliefs ADD COLUMN vector BLOB NOT NULL DEFAULT x''

        ALTER TABLE episodes ADD COLUMN was_read INTEGER NOT NULL DEFAULT 0

        CREATE TABLE unread (
            episode_id INTEGER PRIMARY KEY REFERENCES episodes, past INTEGER NOT NULL, backdated INTEGER NOT NULL,
            epoch REAL NOT NULL)

        CREATE INDEX unread_in_order ON unread (past, epoch DESC)

        INSERT INTO unread SELECT id, 1, thread != 'chat', epoch FROM episodes
        WHERE source = 'user' AND voice = 'user' AND status = 'current' AND kind IN ('message', 'note')
            AND thread != 'forms' AND NOT fiction
        """,
    )


@migrations()
def m010_sources(db: Database) -> None:
    _run(
        db,
        """
        CREATE TABLE sources (
            id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, location TEXT NOT NULL UNIQUE,
            title TEXT NOT NULL, articles INTEGER NOT NULL DEFAULT 0, looked REAL NOT NULL DEFAULT 0,
            trouble TEXT NOT NULL DEFAULT '')

        CREATE TABLE documents (
            id INTEGER PRIMARY KEY AUTOINCREMENT, source_id INTEGER NOT NULL REFERENCES sources, key TEXT NOT NULL,
            location TEXT NOT NULL, title TEXT NOT NULL, stamp TEXT NOT NULL, characters INTEGER NOT NULL,
            trouble TEXT NOT NULL, UNIQUE (source_id, key))

        CREATE TABLE excerpts (
            id INTEGER PRIMARY KEY, document_id INTEGER NOT NULL REFERENCES documents, place TEXT NOT NULL,
            text TEXT NOT NULL)

        CREATE INDEX excerpts_by_document ON excerpts (document_id)

        CREATE VIRTUAL TABLE passage_excerpts USING fts5 (
            words, content='', tokenize="porter unicode61 remove_diacritics 2 categories 'L* N* M*'")
        """,
    )


@migrations()
def m011_projects(db: Database) -> None:
    _run(
        db,
        """
        ALTER TABLE goals ADD COLUMN proposer TEXT NOT NULL DEFAULT 'template'

        ALTER TABLE goals ADD COLUMN not_before REAL NOT NULL DEFAULT 0

        CREATE TABLE goal_steps (
            id INTEGER PRIMARY KEY AUTOINCREMENT, goal_id INTEGER NOT NULL REFERENCES goals ON DELETE CASCADE,
            tool TEXT NOT NULL, argument TEXT NOT NULL, status TEXT NOT NULL DEFAULT 'waiting',
            result TEXT NOT NULL DEFAULT '', made TEXT NOT NULL DEFAULT '', gain REAL NOT NULL DEFAULT 0)

        CREATE INDEX steps_by_goal ON goal_steps (goal_id)

        CREATE TABLE occasions (
            key TEXT PRIMARY KEY, weight REAL NOT NULL, times INTEGER NOT NULL DEFAULT 0,
            day TEXT NOT NULL DEFAULT '')

        CREATE TABLE projects (
            id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT NOT NULL, form TEXT NOT NULL, parts INTEGER NOT NULL,
            started_by TEXT NOT NULL, because TEXT NOT NULL, shelved INTEGER NOT NULL DEFAULT 0)

        CREATE TABLE project_tasks (
            id INTEGER PRIMARY KEY AUTOINCREMENT, project_id INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
            inputs TEXT NOT NULL, attempt INTEGER NOT NULL, lease REAL NOT NULL, status TEXT NOT NULL,
            UNIQUE (project_id, inputs, attempt))

        CREATE TABLE pieces (
            id INTEGER PRIMARY KEY AUTOINCREMENT, project_id INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
            role TEXT NOT NULL, place INTEGER NOT NULL, text TEXT NOT NULL, author TEXT NOT NULL, status TEXT NOT NULL,
            at TEXT NOT NULL, day TEXT NOT NULL, inputs TEXT NOT NULL DEFAULT '', task_id INTEGER, proposal_id INTEGER,
            because TEXT NOT NULL DEFAULT '', origin TEXT NOT NULL DEFAULT '', verdict INTEGER NOT NULL DEFAULT 0,
            comment TEXT NOT NULL DEFAULT '', journalled INTEGER NOT NULL DEFAULT 0)

        CREATE INDEX pieces_by_project ON pieces (project_id)

        CREATE INDEX pieces_by_day ON pieces (day)

        CREATE INDEX pieces_to_journal ON pieces (day) WHERE NOT journalled

        ALTER TABLE suggestions ADD COLUMN replaces TEXT NOT NULL DEFAULT ''

        ALTER TABLE suggestions ADD COLUMN acts TEXT NOT NULL DEFAULT ''

        ALTER TABLE selves ADD COLUMN acts TEXT NOT NULL DEFAULT ''

        INSERT INTO marks SELECT 'acts weighed', value FROM marks WHERE name = 'reflected'
        """,
    )


@migrations()
def m012_connections(db: Database) -> None:
    _run(
        db,
        """
        CREATE TABLE calendar_events (
            source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE, key TEXT NOT NULL, title TEXT NOT NULL,
            place TEXT NOT NULL, start TEXT NOT NULL, end TEXT NOT NULL)

        CREATE INDEX calendar_events_by_start ON calendar_events (start)

        CREATE TABLE tool_servers (
            name TEXT PRIMARY KEY, command TEXT NOT NULL, folder TEXT NOT NULL, variables TEXT NOT NULL,
            trusted INTEGER NOT NULL DEFAULT 0, tools TEXT NOT NULL)
        """,
    )
