"""What the manual has documented keeps working. Names may be added, and none of these may go or move."""

import inspect
from dataclasses import fields, is_dataclass

import pytest
import typer

import companion as package
from companion import Companion, ManualClock
from companion.agent.actions import Action
from companion.agent.reply import Reply
from companion.browser.approval import Request
from companion.browser.attempts import Attempt, StepRecord
from companion.browser.capabilities import Capability
from companion.browser.page import Control, Page
from companion.browser.practice import Practised
from companion.browser.session import Browser
from companion.browser.skills.library import Skill
from companion.browser.task_log import Outcome
from companion.cli.main import app
from companion.config import Settings
from companion.home.forgetting import Receipt
from companion.identity.history import Revision
from companion.identity.record import Identity
from companion.identity.snapshots import Snapshot
from companion.journal.check import Audit
from companion.life.character.character import Character
from companion.life.character.revising import Suggestion
from companion.life.life import Today
from companion.life.projects.studio import Studio
from companion.memory.beliefs import Belief
from companion.memory.episodes import Memory
from companion.memory.erase import Erasure, Preview
from companion.memory.goals import Goal, Step, Thought
from companion.memory.importers.run import ImportReport
from companion.memory.projects.records import Piece, Project
from companion.sources.calendars import CalendarEvent
from companion.sources.library import Source
from companion.tools.lists.items import ListItem
from companion.tools.reminders.book import Reminder
from companion.tools.servers.records import ToolServer
from companion.tools.web.watches import Watch
from companion.voice.voice import Voice

# A call and its arguments. One with a default ends in "=", and those after "*" are given by name.
CALLS = {
    Companion: """open home= * model= clock= creed= card= name= user= seed=; close;
        say text on_text= stop= on_action= * files=; retry on_text= stop= on_action=; greet on_text= stop=; wake;
        draft text; rate reply_id good comment=; reply reply_id; undo action_id; new_conversation; tools;
        remember text speaker= at=; recall query k= * scoring=; memory memory_id; sources memory_id;
        history limit= before= * after=; memories which= limit=; beliefs; correct_belief belief_id text;
        interview ask; correct memory_id text; pin memory_id pinned=; preview_forget what * keep=;
        forget what * keep=; preview_import path * me=; import_from path * me= read=;
        reminders; snooze reminder_id by=; cancel_reminder reminder_id; add_reminder text due every=;
        edit_reminder reminder_id * text= due=; export_reminders path; events first last; inbox;
        lists; list_items; add_item list_name text; edit_item item_id text; remove_item item_id;
        add_source path_or_url on_progress=; library; remove_source source_id;
        add_tool_server name command variables=; tool_servers; trust_tool_server name trusted=;
        remove_tool_server name;
        browser site= * allow= approve= headed= trust= strict= viewport= login= downloads=; logins; drop_login site;
        allowed_sites; allow_site site allowed=; watches; unwatch url; skills; export_skills path ids= * playwright=;
        import_skills path; delete_skill skill_id; attempts limit=; steps attempt_id; today; goals limit=;
        add_goal text; drop_goal goal_id; thoughts goal_id; rate_goal goal_id good; pause paused=;
        observe * emotion= idle_minutes=; capabilities; projects; export_training folder;
        check_journal; backup path * passphrase=; export folder; tick; start * with_model=""",
    Studio: """start brief form= parts= title=; write project_id; add project_id text; edit piece_id text;
        drop piece_id; rate piece_id good comment=; prefer proposal_id; rename project_id title;
        shelve project_id shelved=; export project_id path; discard project_id""",
    Voice: "hear path; speak text path",
    Character: """revisions; edit; undo revision_id; suggestions; decide suggestion_id accept; snapshot; snapshots;
        chain_broken_at""",
    Browser: """open address * status=; click target * near= number=; type target text * near= number=;
        select target option * near= number=; tick target on= * near= number=; press key; scroll direction=; back;
        evaluate script; holds script; screenshot; read; do instruction verify= * budget= learn= on_step=;
        confirm outcome right=; practise start verify seconds= * moves=; start_task name number;
        practise_task name seconds=; demonstration instruction verify=; trace path; stop; close;
        double_click target * near= number=; hover target * near= number=; drag target onto * near= number=;
        upload target path * near= number=; answering accept= text=; dialogs; tabs; switch_tab which; close_tab;
        blocked; allow sites; downloads; loose_matches; save_login path; keep_login; shows claim;
        extract wanted shape""",
    ManualClock: "__init__ start",
}
FIELDS = {
    Reply: "text words actions receipts recalled ending notices trace id",
    Action: "id tool arguments ok status receipt",
    ListItem: "id list text",
    Source: "id kind location title count troubles",
    CalendarEvent: "title place first last at",
    ToolServer: "name command trusted",
    Project: "id title form status started_by brief canon drafts pieces",
    Piece: "id role text author status inputs",
    Step: "tool argument status result",
    Memory: "id text speaker at source kind status importance pinned",
    Belief: "id kind statement about quote at memory_id superseded_by",
    Preview: "erasures",
    Erasure: "memory left",
    Receipt: "erased shortened journal_pages unreachable tombstone",
    ImportReport: "formats new known skipped problems",
    Reminder: "id text due repeats",
    Watch: "url minutes",
    Skill: "id name steps trusted passes failures origins",
    Attempt: "id at goal result model_calls",
    StepRecord: "action url took screenshot",
    Today: "goals beta mood paused resting times",
    Goal: """id drive title why creed_line test status result beta predicted extrinsic intrinsic reward reward_words
        lesson proposer steps""",
    Thought: "number parent text value harm verdict note",
    Capability: "name passes rate evidence",
    Audit: "pages claims faults",
    Revision: "id at author cause evidence added removed undone",
    Suggestion: "id field line replaces cause",
    Snapshot: "id at reason behaviour facts body",
    Identity: "born creed original current",
    Request: "url action text sends_to fields",
    Page: "url title lines cut controls",
    Control: "role name value on context",
    Outcome: "succeeded actions model_calls result reason answer skill_id attempt_id belief evidence changes",
    Practised: "episodes passed solved mastered skill_ids",
    Browser: "url status",
    ManualClock: "advance",
}
# A command, its arguments in capitals, and its flags.
COMMANDS = """--home --version; init --creed --card --model --name --user --no-fetch --json;
    say TEXT --new --file --audio --speak --json; chat --off-the-record; interview; undo ACTION; lists --json;
    recall QUERY -k --scoring --json; beliefs --json; correct ID TEXT; forget TEXT --id --keep --yes -y --json;
    import PATH --me --read --yes -y --json; reminders --cancel --json; calendar FILE; inbox --json;
    tools --json; tools add NAME COMMAND --env; tools trust NAME --revoke; tools remove NAME; mcp;
    install EXTRA --json; sources --json; sources add LOCATION --json; sources remove ID;
    browse SCRIPT --junit --trace --screenshots --downloads --var --strict --headed --json;
    do TASK --url --verify --headed --json; practise TASK --seconds --headed --json;
    sites --json; sites allow SITE; sites revoke SITE; sites login SITE; sites logout SITE;
    skills --json; skills export FILE IDS --playwright; skills import FILE; skills delete ID;
    tick; run; pause; resume; goals N --all --add --drop --json; capabilities --json; journal PAGE --check --json;
    projects N --start --form --parts --write --export --json; training DIR --json;
    simulate SCENARIO --out --model --off --minutes --exam --no-exam --seeds --thresholds --vary --set --source --json;
    lab list --json; lab run STUDY --out --seeds --policy --model --set --arm --workers --scheduler --estimate --json;
    lab replay RUN --json; lab fork RUN --turn --out --seed --set --json; lab meet --no-mediator --policy --out;
    lab ask RUN AGENT QUESTION --turn --model --json; lab interview --policy --json;
    self --original --json; self history --json; self edit FILE; self undo N; self accept N; self decline N;
    drift --report --latest --json; snapshots --csv --jsonl --json;
    compare A B --report --probes --model --text-only --json; model NAME --json; config KEY VALUE --json;
    backup FILE --encrypt --json; restore FILE --yes -y --json; export DIR --json; doctor --json"""
SETTINGS = {
    "model": """name remote threads gpu_layers context_tokens cache_megabytes prefixes cache_type flash_attention
        unload_after_minutes""",
    "chat": "user_name temperature reply_tokens trace",
    "memory": "embedder device reflection_threshold",
    "browser": "path allowed_sites documents search downloads watch_minutes",
    "life": "paused quiet_from quiet_until messages_per_day minutes_per_day on_battery feed off",
    "self": "revisions_per_month ask_first show_original snapshot_days probes",
    "voice": "speak language headphones",
    "calendar": "file",
}


def test_the_names(companion, home):
    errors = [getattr(package, f"{kind}Error") for kind in ("Input", "Model", "Browser", "Store")]
    assert all(issubclass(error, package.CompanionError) for error in errors)
    assert (companion.home, companion.writable, companion.off_the_record) == (home, True, False)
    assert isinstance(companion.identity, Identity) and isinstance(companion.character, Character)


@pytest.mark.parametrize("owner", CALLS, ids=lambda owner: owner.__name__)
def test_the_calls_and_their_arguments(owner):
    for name, *released in map(str.split, CALLS[owner].split(";")):
        signature = inspect.signature(getattr(owner, name))
        now = {key: one for key, one in signature.parameters.items() if key != "self"}
        ordered = [word.rstrip("=") for word in " ".join(released).partition("*")[0].split()]
        assert [key for key, one in now.items() if one.kind == one.POSITIONAL_OR_KEYWORD][: len(ordered)] == ordered
        assert {word.rstrip("=") for word in released} - {"*"} <= now.keys(), name
        needed = {key for key, one in now.items() if one.default is one.empty and one.kind != one.VAR_KEYWORD}
        assert needed <= set(released), name


def test_the_fields_of_the_records():
    for record, released in FIELDS.items():
        now = {*dir(record), *(field.name for field in (fields(record) if is_dataclass(record) else ()))}
        assert set(released.split()) <= now, record


def test_the_commands_and_their_flags():
    root = typer.main.get_command(app)
    for words in map(str.split, COMMANDS.split(";")):
        command = root
        for name in filter(str.isalpha, filter(str.islower, words)):
            command = command.commands[name]
        flags = {flag for one in command.params for flag in (*one.opts, *one.secondary_opts)}
        assert {word for word in words if word.startswith("-")} <= flags, words
        arguments = [one for one in command.params if one.param_type_name == "argument"]
        assert sum(one.required for one in arguments) <= sum(map(str.isupper, words)) <= len(arguments), words


def test_the_settings():
    for section, released in SETTINGS.items():
        assert set(released.split()) <= Settings().model_dump()[section].keys()
