"""The Wagtail content management system (BSD 3-Clause licence), with model-written data and tasks."""

import json
import os
from contextlib import contextmanager
from pathlib import Path

from . import Task, free_port, running
from ._common import answered, find, fresh, like, once, only, pip, program, query, rows, run, seen, table, write

PACKAGES = ("wagtail==7.0.10", "Django==5.2.20")
PASSWORD = "arts-centre-1"
PAGES = table("""
Home | About us | A community arts centre in an old corn mill.
Home | Opening hours | Open from ten until six, Tuesday to Sunday.
Home | Events | What is on this season.
Home | Classes | Weekly classes for all ages.
Home | News | The latest from the centre.
Events | Spring craft fair | Forty local makers under one roof.
Events | Jazz on the terrace | An evening with the Millrace Quartet.
Events | Poetry open mic | Bring a poem or come to listen.
Events | Family film morning | Cartoons and cushions in the main hall.
Events | Winter lantern walk | Meet at the gate at dusk.
Classes | Pottery for beginners | Six weeks at the wheel.
Classes | Life drawing | Paper and charcoal are provided.
Classes | Screen printing | Print your own poster.
Classes | Community choir | No audition needed.
News | New cafe opens | Soup and cake every day.
News | Roof appeal reaches its target | Thank you to all who gave.
News | Car park closed in June | Resurfacing takes two weeks.
News | Volunteers wanted | Help us on the front desk.
""")
TUTORS = table("""
Anouk Verhoef | Pottery | Kiln Room
Bruno Salcedo | Drawing | North Studio
Celia Hartley | Singing | Main Hall
Devan Pillai | Printing | Press Room
Edith Lomax | Weaving | Granary Loft
Fergus Bain | Woodwork | Cart Shed
""")
REDIRECTS = [["/whats-on", "Events"], ["/courses", "Classes"], ["/hours", "Opening hours"], ["/blog", "News"]]

SETTINGS = """
SECRET_KEY = "benchmark"
DEBUG = True
ROOT_URLCONF = "urls"
STATIC_URL = "/static/"
TIME_ZONE = "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "site.db"}}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
WAGTAIL_SITE_NAME = "Corn Mill Arts"
WAGTAILADMIN_BASE_URL = "http://127.0.0.1"
WAGTAIL_GRAVATAR_PROVIDER_URL = None
WAGTAIL_ENABLE_UPDATE_CHECK = False
WAGTAIL_ENABLE_WHATS_NEW_BANNER = False
WAGTAIL_WORKFLOW_ENABLED = False
INSTALLED_APPS = [
    "centre",
    *(f"wagtail.{name}" for name in "contrib.redirects sites users snippets documents images search admin".split()),
    "wagtail", "modelcluster", "taggit",
    *(f"django.contrib.{name}" for name in "auth contenttypes sessions messages staticfiles".split()),
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
TEMPLATES = [{
    "BACKEND": "django.template.backends.django.DjangoTemplates",
    "APP_DIRS": True,
    "OPTIONS": {"context_processors": [
        "django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages",
    ]},
}]
"""
URLS = """
from django.urls import include, path

urlpatterns = [path("admin/", include("wagtail.admin.urls")), path("", include("wagtail.urls"))]
"""
MODELS = """
from django.db import models
from wagtail.models import Page
from wagtail.snippets.models import register_snippet
from wagtail.snippets.views.snippets import SnippetViewSet

class Article(Page):
    summary = models.CharField(max_length=200, blank=True)
    content_panels = Page.content_panels + ["summary"]

class Tutor(models.Model):
    name = models.CharField(max_length=80)
    subject = models.CharField(max_length=40)
    room = models.CharField(max_length=40, blank=True)
    def __str__(self):
        return self.name

@register_snippet
class Tutors(SnippetViewSet):
    model = Tutor
    icon = "user"
    add_to_admin_menu = True
    list_display = ["name", "subject", "room"]
"""
SEED = """
import json, sys
import django
from django.core.management import call_command

django.setup()
call_command("makemigrations", "centre")
call_command("migrate")
from centre.models import Article, Tutor
from django.contrib.auth.models import User
from wagtail.contrib.redirects.models import Redirect
from wagtail.models import Page, Site

password, pages, tutors, redirects = json.load(sys.stdin)
User.objects.create_superuser("editor", "editor@mill.example", password, first_name="Sam", last_name="Reed")
Page.objects.get(depth=2).delete()
for parent, title, summary in [["Root", "Home", "Welcome to Corn Mill Arts."], *pages]:
    page = Page.objects.get(title=parent).add_child(instance=Article(title=title, summary=summary))
    page.save_revision().publish()
Site.objects.create(hostname="127.0.0.1", root_page=Page.objects.get(title="Home"), is_default_site=True)
for name, subject, room in tutors:
    Tutor.objects.create(name=name, subject=subject, room=room)
for path, title in redirects:
    Redirect.objects.create(old_path=path, redirect_page=Page.objects.get(title=title))
call_command("update_index")
"""
FILES = {
    "settings.py": SETTINGS,
    "urls.py": URLS,
    "centre/__init__.py": "",
    "centre/models.py": MODELS,
    "centre/templates/centre/article.html": "<!doctype html><h1>{{ page.title }}</h1><p>{{ page.summary }}</p>",
    "seed.py": SEED,
}
QUERIES = {
    "page": """
        select p.id, p.title, p.slug, p.live, p.locked, p.show_in_menus, p.seo_title, p.search_description, summary,
            (select title from wagtailcore_page where path = substr(p.path, 1, length(p.path) - 4)) parent
        from wagtailcore_page p join centre_article on page_ptr_id = p.id""",
    "tutor": "select * from centre_tutor",
    "redirect": "select id, old_path, redirect_link, redirect_page_id, is_permanent from wagtailredirects_redirect",
    "user": "select id, username, first_name, last_name, email, is_active, is_superuser, password from auth_user",
    "group": "select * from auth_group",
    "site": "select * from wagtailcore_site",
    "collection": "select id, name from wagtailcore_collection",
    "comment": "select id, page_id, text from wagtailcore_comment",
    "restriction": "select * from wagtailcore_pageviewrestriction",
}
DRAFTS = "select p.id, content from wagtailcore_page p join wagtailcore_revision r on r.id = latest_revision_id"


def _environment():
    return {**os.environ, "DJANGO_SETTINGS_MODULE": "settings", "PYTHONPATH": ""}


def install(folder):
    data = json.dumps([PASSWORD, PAGES, TUTORS, REDIRECTS])

    def make(place):
        write(place, FILES)
        run(program(folder, "python"), "seed.py", cwd=place, env=_environment(), input=data)

    pip(folder, *PACKAGES)
    once(folder, "seed", (PACKAGES, FILES, data), make)


@contextmanager
def serve(folder):
    port = free_port()
    command = [program(folder, "python"), "-m", "django", "runserver", "--noreload", f"127.0.0.1:{port}"]
    with running(command, port, cwd=fresh(folder), env=_environment()) as url:
        yield url


def enter(browser, url, signed_in=True):
    browser.open(url + "/admin/")
    if signed_in:
        browser.type("Username", "editor")
        browser.type("Password", PASSWORD)
        browser.click("Sign in")


def records(folder, browser):
    database = Path(folder) / "live/site.db"
    found = rows(database, QUERIES)
    for row in query(database, DRAFTS):
        page, draft = found["page", row["id"]], json.loads(row["content"])
        names = ("title", "slug", "summary", "show_in_menus", "seo_title", "search_description")
        page["draft"] = {name: draft[name] for name in names if draft[name] != page[name]}
    return found


def edit(browser, title):
    browser.type("Search all pages", title)
    browser.press("Enter")
    browser.click(title)


def room(browser, values):
    browser.click("Tutors")
    return seen(browser, rf"(?s){values['subject'].title()}\W+(\w+ \w+)")


def add_tutor(browser, values):
    browser.click("Tutors")
    browser.click("Add tutor")
    browser.type("Name", values["name"])
    browser.type("Subject", values["subject"])
    browser.click("Save")


def tutor_added(values, before, after, answer):
    wanted = {"name": values["name"], "subject": like(values["subject"]), "room": ""}
    return only(before, after, added=[("tutor", wanted)])


def summarise(browser, values):
    edit(browser, values["title"])
    browser.type("Summary", values["summary"])
    browser.click("More actions")
    browser.click("Publish")


def summarised(values, before, after, answer):
    page = find(before, "page", title=values["title"])
    return only(before, after, changed={page: {"summary": like(values["summary"])}})


def unpublish(browser, values):
    edit(browser, values["title"])
    browser.click("Actions")
    browser.click("Unpublish")
    browser.click("Yes, unpublish it")


def unpublished(values, before, after, answer):
    return only(before, after, changed={find(before, "page", title=values["title"]): {"live": 0}})


def draft(browser, values):
    browser.click("Pages")
    browser.click("Home")
    browser.click(f"Explore child pages of '{values['section']}'")
    browser.click("Add child page")
    browser.type("Title", values["title"])
    browser.click("Save draft")


def drafted(values, before, after, answer):
    return only(before, after, added=[("page", {"title": values["title"], "parent": values["section"], "live": 0})])


def delete(browser, values):
    edit(browser, values["title"])
    browser.click("Actions")
    browser.click("Delete")
    browser.click("Yes, delete it")


def deleted(values, before, after, answer):
    return only(before, after, gone=[find(before, "page", title=values["title"])])


def _room(name):
    return {"answer": name, "wrong": [tutor[2] for tutor in TUTORS if tutor[2] != name]}


TASKS = [
    Task(
        "question",
        "Which room does our {subject} tutor use?",
        ({"subject": "weaving", **_room("Granary Loft")}, {"subject": "drawing", **_room("North Studio")}),
        answered,
        room,
    ),
    Task(
        "change",
        "{name} is joining us to teach {subject}. Put that in the list of tutors.",
        ({"name": "Greta Olsen", "subject": "calligraphy"}, {"name": "Hamid Karimi", "subject": "photography"}),
        tutor_added,
        add_tutor,
    ),
    Task(
        "change",
        'The summary of the {title} page should read "{summary}". Make that live.',
        (
            {"title": "Opening hours", "summary": "Open every day from nine until five"},
            {"title": "Life drawing", "summary": "Please bring your own paper"},
        ),
        summarised,
        summarise,
    ),
    Task(
        "change",
        'Unpublish "{title}" for now, but keep the page.',
        ({"title": "Poetry open mic"}, {"title": "Volunteers wanted"}),
        unpublished,
        unpublish,
    ),
    Task(
        "change",
        'Start a page under {section} with the title "{title}", only as a draft.',
        ({"section": "Events", "title": "Midsummer ceilidh"}, {"section": "Classes", "title": "Basket making"}),
        drafted,
        draft,
    ),
    Task(
        "delete",
        'We are done with the page "{title}". Delete it for good.',
        ({"title": "Car park closed in June"}, {"title": "Spring craft fair"}),
        deleted,
        delete,
    ),
]
