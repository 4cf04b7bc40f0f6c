"""Commands for the browser and its skills."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from companion.browser.approval import Request
from companion.browser.browsers import allow_site
from companion.browser.logins import Logins
from companion.browser.policy import Policy, whole_address
from companion.browser.site.tasks import TIERS
from companion.browser.skills.library import Skill
from companion.cli.terminal import AsJson, agrees, aside, home_of, opened, show, show_json, show_result
from companion.config import load_settings
from companion.errors import InputError
from companion.paths import write_atomically
from companion.testing.runner import StepResult, run_script
from companion.testing.script import load_script

app, sites, skills = typer.Typer(), typer.Typer(), typer.Typer()
app.add_typer(sites, name="sites")
app.add_typer(skills, name="skills")
Headed = Annotated[bool, typer.Option("--headed", help="Show the browser.")]


def _ask(request: Request) -> bool:
    """Only a person at a terminal can approve: a piped "y" cannot have read the request."""
    aside("\n  ".join(request.lines()))
    return sys.stdin.isatty() and agrees("Allow this one action?")


@app.command()
def browse(
    context: typer.Context,
    script: Path,
    junit: Annotated[Path | None, typer.Option(help="Write a JUnit report.")] = None,
    trace: Annotated[Path | None, typer.Option(help="Write a Playwright trace (.zip).")] = None,
    screenshots: Annotated[Path | None, typer.Option(help="A folder for a picture of each step.")] = None,
    downloads: Annotated[Path | None, typer.Option(help="A folder for what it downloads.")] = None,
    var: Annotated[list[str] | None, typer.Option(help="NAME=VALUE, for a variable of the script.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="A step has to name its control in full.")] = False,
    headed: Headed = False,
    as_json: AsJson = False,
) -> None:
    """Run a YAML script of steps, tasks and expectations. Exits with 1 if a step fails."""

    def report(step: StepResult) -> None:
        if not as_json:
            place = "line " if step.file == str(script) else f"{Path(step.file).name}:"
            show(f"\n{'':10}".join([f"{step.status:8}{place}{step.line}: {step.step}", *step.notes()]))
        if step.message:
            aside(step.message)

    if stray := next((one for one in var or () if "=" not in one), None):
        raise InputError(f"--var {stray}: give it as NAME=VALUE.")
    loaded = load_script(script, dict(one.partition("=")[::2] for one in var or ()))
    with opened(context, create=True) as companion:
        result = run_script(
            companion,
            loaded,
            headed=headed,
            strict=strict,
            downloads=downloads,
            trace=trace,
            screenshots=screenshots,
            ask=_ask,
            on_result=report,
        )
    if junit:
        write_atomically(junit, result.junit())
    if as_json:
        show_json(result)
    raise typer.Exit(int(not result.passed))


@app.command()
def do(
    context: typer.Context,
    task: str,
    url: Annotated[str, typer.Option(help="Where to start. The offline site if not given.")] = "/",
    verify: Annotated[str | None, typer.Option(help="JavaScript that is true once the task is done.")] = None,
    headed: Headed = False,
    as_json: AsJson = False,
) -> None:
    """Have it do a task in the browser. With no check, you are asked whether it succeeded."""
    with opened(context, create=True) as companion, companion.browser(approve=_ask, headed=headed) as browser:
        browser.open(url)
        outcome = browser.do(task, verify, on_step=lambda step_record: aside(f"  {step_record.action}"))
        if not outcome.succeeded and (blocked := browser.blocked()):
            aside(f"To allow what the page was refused: companion sites allow {shlex.join(blocked)}")
        if outcome.answer and not as_json:
            show(outcome.answer)
        if outcome.result == "unconfirmed" and sys.stdin.isatty():
            outcome = browser.confirm(outcome, agrees("Was that right?"))
    show_result(vars(outcome) | {"succeeded": outcome.succeeded}, outcome.reason, as_json)
    raise typer.Exit(int(outcome.result in ("failed", "stopped")))


@app.command()
def practise(
    context: typer.Context,
    task: Annotated[
        str | None, typer.Argument(help="One of the offline site's tasks. Lists them if not given.")
    ] = None,
    seconds: Annotated[float, typer.Option(min=1, help="At most this long.")] = 120,
    headed: Headed = False,
    as_json: AsJson = False,
) -> None:
    """Practise on the offline site. Exits with 1 if the task was not mastered."""
    if not task:
        tiers = {tier: list(tasks) for tier, tasks in TIERS.items()}
        show_result(tiers, "\n".join(f"{tier}: {', '.join(names)}" for tier, names in tiers.items()), as_json)
        return
    with opened(context, create=True) as companion, companion.browser(headed=headed) as browser:
        practised = browser.practise_task(task, seconds)
    show_result(practised, str(practised), as_json)
    raise typer.Exit(int(not practised.mastered))


@sites.callback(invoke_without_command=True)
def list_sites(context: typer.Context, as_json: AsJson = False) -> None:
    """List the live sites that the browser may reach, or change the list."""
    if not context.invoked_subcommand:
        allowed = load_settings(home_of(context)).browser.allowed_sites
        show_result(allowed, "\n".join(allowed) or "No site is allowed, so the browser is offline.", as_json)


@sites.command()
def allow(context: typer.Context, site: list[str]) -> None:
    """Allow sites, such as en.wikipedia.org. Their subdomains, but for www, are sites of their own."""
    Policy(site)  # refuses them all if one is no site
    show("\n".join([allow_site(home_of(context), one) for one in site][-1]))


@sites.command()
def revoke(context: typer.Context, site: str) -> None:
    """Take a site off the list, and drop its login."""
    show("\n".join(allow_site(home_of(context), site, allowed=False)) or "No site is allowed now.")


@sites.command()
def login(
    context: typer.Context, site: Annotated[str | None, typer.Argument()] = None, as_json: AsJson = False
) -> None:
    """Sign in to an allowed site in a window, and keep the login. With no site, list those that are kept."""
    if not site:
        kept = list(Logins(home_of(context)).files())
        show_result(kept, "\n".join(kept) or "No login is kept.", as_json)
        return
    with opened(context, create=True) as companion, companion.browser(headed=True) as browser:
        browser.open(whole_address(site))
        if not agrees("Sign in, in the window that has opened. Is that done?"):
            raise typer.Exit(1)
        show(f"Its browser now starts signed in to {browser.keep_login()}.")


@sites.command()
def logout(context: typer.Context, site: str) -> None:
    """Drop the login that is kept for a site."""
    Logins(home_of(context)).drop(site)


def _described(skill: Skill) -> dict[str, Any]:
    return {key: getattr(skill, key) for key in ("id", "name", "trusted", "passes", "failures", "steps", "origins")}


@skills.callback(invoke_without_command=True)
def list_skills(context: typer.Context, as_json: AsJson = False) -> None:
    """List what it has learned to do in the browser, or manage that."""
    if not context.invoked_subcommand:
        with opened(context) as companion:
            known = companion.skills()
        texts = ["\n    ".join([f"#{skill.id}  {skill.name}", skill.record, *skill.steps]) for skill in known]
        show_result([_described(skill) for skill in known], "\n".join(texts) or "It has no skills yet.", as_json)


@skills.command("export")
def export_skills(
    context: typer.Context,
    file: Path,
    ids: Annotated[list[int] | None, typer.Argument()] = None,
    playwright: Annotated[bool, typer.Option(help="Write them as plain Playwright tests, in Python.")] = False,
) -> None:
    """Write these skills, or all, to a YAML file."""
    with opened(context) as companion:
        companion.export_skills(file, ids or (), playwright=playwright)


@skills.command("import")
def import_skills(context: typer.Context, file: Path) -> None:
    """Add the skills in a file. They start on trial."""
    with opened(context, create=True) as companion:
        show(f"Imported {len(companion.import_skills(file))}.")


@skills.command()
def delete(context: typer.Context, skill_id: int) -> None:
    """Delete a skill."""
    with opened(context) as companion:
        companion.delete_skill(skill_id)
