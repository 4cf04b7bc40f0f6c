"""A companion as its public calls show it."""

import json
from datetime import date


def public_view(c):
    def table(records, names):
        return [[getattr(record, name) for name in names.split()] for record in records]

    identity = c.identity
    view = {
        "identity": [
            identity.born,
            *(part.model_dump() for part in (identity.creed, identity.original, identity.current)),
        ],
        "memories": table(c.memories(limit=1000), "id text speaker at source kind pinned"),
        "history": table(c.history(1000), "id text status"),
        "beliefs": table(c.beliefs(), "kind quote memory_id superseded_by"),
        "reminders": table(c.reminders(), "text due repeats"),
        "lists": c.lists(),
        "inbox": table(c.inbox(), "text at"),
        "sites": [c.allowed_sites(), table(c.watches(), "url minutes")],
        "skills": table(c.skills(), "name trusted passes"),
        "attempts": table(c.attempts(), "goal result"),
        "goals": table(c.goals(), "title status reward"),
        "revisions": table(c.character.revisions(), "author added removed"),
        "library": table(c.library(), "kind title count"),
        "events": table(c.events(date(2027, 1, 1), date(2027, 1, 31)), "title place first at"),
        "tool servers": table(c.tool_servers(), "name trusted"),
        "projects": table(c.projects(), "title form status canon drafts"),
        "snapshots": table(c.character.snapshots(), "at reason facts"),
    }
    return json.loads(json.dumps(view, default=str))
