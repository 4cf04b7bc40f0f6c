"""Django's admin (BSD 3-Clause licence) over a small shop, with model-written data and tasks."""

import json
import os
from contextlib import contextmanager
from pathlib import Path

from . import Task, free_port, running
from ._common import answered, find, fresh, like, once, only, pip, program, rows, run, table, write

PACKAGE = "Django==5.2.20"
PASSWORDS = {"admin": "shop-keeper-1", "marta": "Tulip-4821", "owen": "blue7harbour"}
SUPPLIERS = table("""
Alder & Finch | sales@alderfinch.example | 0117 496 0321 | Bristol
Brightwater Ceramics | hello@brightwater.example | 01632 960 118 | Stoke
Copperfield Tools | trade@copperfield.example | 0114 496 0754 | Sheffield
Dunmore Textiles | orders@dunmore.example | 028 9649 6012 | Belfast
Eastgate Paper | desk@eastgate.example | 0131 496 0877 | Edinburgh
Fernhill Nurseries | grow@fernhill.example | 01632 960 442 | Hereford
""")
CATEGORIES = ["Kitchen", "Tableware", "Garden", "Textiles", "Stationery"]
PRODUCTS = table("""
Oak chopping board | KIT-101 | 1 | 1 | 24.00 | 37
Walnut chopping board | KIT-102 | 1 | 1 | 32.00 | 14
Beech rolling pin | KIT-103 | 1 | 1 | 11.50 | 52
Copper saucepan | KIT-104 | 1 | 3 | 68.00 | 9
Bread knife | KIT-105 | 1 | 3 | 27.00 | 23
Pepper mill | KIT-106 | 1 | 1 | 19.00 | 41
Stoneware mug | TAB-201 | 2 | 2 | 9.50 | 126
Enamel mug | TAB-202 | 2 | 2 | 7.00 | 88
Dinner plate | TAB-203 | 2 | 2 | 12.00 | 74
Side plate | TAB-204 | 2 | 2 | 8.00 | 69
Teapot | TAB-205 | 2 | 2 | 29.00 | 17
Salad bowl | TAB-206 | 2 | 2 | 21.00 | 26
Hand trowel | GAR-301 | 3 | 3 | 13.00 | 45
Pruning shears | GAR-302 | 3 | 3 | 22.50 | 31
Watering can | GAR-303 | 3 | 6 | 26.00 | 19
Seed tray | GAR-304 | 3 | 6 | 3.50 | 210
Terracotta pot | GAR-305 | 3 | 6 | 6.00 | 143
Garden twine | GAR-306 | 3 | 6 | 2.80 | 97
Linen apron | TEX-401 | 4 | 4 | 28.00 | 33
Linen tea towel | TEX-402 | 4 | 4 | 8.50 | 112
Wool blanket | TEX-403 | 4 | 4 | 79.00 | 12
Cotton napkins | TEX-404 | 4 | 4 | 14.00 | 58
Oven gloves | TEX-405 | 4 | 4 | 16.00 | 47
Pocket notebook | STA-501 | 5 | 5 | 5.50 | 164
Recipe journal | STA-502 | 5 | 5 | 15.00 | 39
Wall calendar | STA-503 | 5 | 5 | 10.00 | 63
Brass pencil sharpener | STA-504 | 5 | 3 | 6.50 | 81
Gift tags | STA-505 | 5 | 5 | 3.00 | 155
""")
CUSTOMERS = table("""
Amira Haddad | Ben Okafor | Carla Mendes | Dmitri Volkov | Elin Berg | Farid Noor | Grace Whitlock | Hugo Marchand
""")[0]

SETTINGS = """
SECRET_KEY = "benchmark"
DEBUG = True
ROOT_URLCONF = "urls"
STATIC_URL = "static/"
TIME_ZONE = "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db"}}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
INSTALLED_APPS = ["shop"] + [
    f"django.contrib.{name}" for name in ("admin", "auth", "contenttypes", "sessions", "messages", "staticfiles")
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
from django.contrib import admin
from django.urls import path

admin.site.site_url = None
urlpatterns = [path("admin/", admin.site.urls)]
"""
MODELS = """
from django.db import models as m

class Named(m.Model):
    name = m.CharField(max_length=80)
    def __str__(self):
        return self.name
    class Meta:
        abstract = True
        ordering = ["name"]

class Supplier(Named):
    email = m.EmailField(blank=True)
    phone = m.CharField(max_length=30, blank=True)
    city = m.CharField(max_length=40, blank=True)

class Category(Named):
    class Meta(Named.Meta):
        verbose_name_plural = "categories"

class Customer(Named):
    email = m.EmailField()
    newsletter = m.BooleanField("gets the newsletter", default=False)

class Product(Named):
    sku = m.CharField("SKU", max_length=12, unique=True)
    category = m.ForeignKey(Category, m.PROTECT)
    supplier = m.ForeignKey(Supplier, m.PROTECT, null=True, blank=True)
    price = m.DecimalField(max_digits=7, decimal_places=2)
    stock = m.PositiveIntegerField(default=0)
    featured = m.BooleanField(default=False)

class Order(m.Model):
    reference = m.CharField(max_length=12, unique=True)
    customer = m.ForeignKey(Customer, m.PROTECT)
    product = m.ForeignKey(Product, m.PROTECT)
    quantity = m.PositiveIntegerField()
    status = m.CharField(max_length=10, choices=[(s, s.title()) for s in ("new", "paid", "shipped", "cancelled")])
    def __str__(self):
        return self.reference
"""
ADMIN = """
from django.contrib import admin
from .models import Category, Customer, Order, Product, Supplier

@admin.action(description="Mark selected orders as shipped")
def ship(page, request, orders):
    page.message_user(request, f"{orders.update(status='shipped')} marked as shipped.")

admin.site.register(Category)
admin.site.register(Supplier, list_display=["name", "city", "email"], search_fields=["name", "city"])
admin.site.register(Customer, list_display=["name", "email", "newsletter"], search_fields=["name", "email"])
admin.site.register(
    Product, list_display=["name", "sku", "category", "price", "stock", "featured"], list_per_page=20,
    list_filter=["category", "featured"], search_fields=["name", "sku"],
)
admin.site.register(
    Order, list_display=["reference", "customer", "product", "quantity", "status"], list_per_page=20,
    list_filter=["status"], search_fields=["reference", "customer__name"], actions=[ship],
)
"""
SEED = """
import json, sys
import django
from django.core.management import call_command

django.setup()
call_command("migrate", run_syncdb=True)
from django.contrib.auth.models import User
from shop.models import Category, Customer, Order, Product, Supplier

passwords, suppliers, categories, products, customers = json.load(sys.stdin)
for name, password in passwords.items():
    User.objects.create_superuser(name, f"{name}@shop.example", password)
for name, email, phone, city in suppliers:
    Supplier.objects.create(name=name, email=email, phone=phone, city=city)
for name in categories:
    Category.objects.create(name=name)
for n, (name, sku, category, supplier, price, stock) in enumerate(products):
    Product.objects.create(
        name=name, sku=sku, category_id=category, supplier_id=supplier, price=price, stock=stock, featured=n % 7 == 0
    )
for n, name in enumerate(customers):
    Customer.objects.create(name=name, email=name.lower().replace(" ", ".") + "@mail.example", newsletter=n % 3 == 0)
for n in range(26):
    Order.objects.create(
        reference=f"SO-{1001 + n}", customer_id=n * 3 % 8 + 1, product_id=n * 5 % 28 + 1, quantity=n % 4 + 1,
        status="shipped" if n < 10 else ["paid", "new", "paid"][n % 3],
    )
"""
FILES = {
    "settings.py": SETTINGS,
    "urls.py": URLS,
    "shop/__init__.py": "",
    "shop/models.py": MODELS,
    "shop/admin.py": ADMIN,
    "seed.py": SEED,
}


def _environment():
    return {**os.environ, "DJANGO_SETTINGS_MODULE": "settings", "PYTHONPATH": ""}


def install(folder):
    data = json.dumps([PASSWORDS, SUPPLIERS, CATEGORIES, PRODUCTS, CUSTOMERS])

    def make(place):
        write(place, FILES)
        run(program(folder, "python"), "seed.py", cwd=place, env=_environment(), input=data)

    pip(folder, PACKAGE)
    once(folder, "seed", (PACKAGE, FILES, data), make)


@contextmanager
def serve(folder):
    port = free_port()
    command = [program(folder, "python"), "-m", "django", "runserver", "--noreload", f"127.0.0.1:{port}"]
    with running(command, port, cwd=fresh(folder), env=_environment()) as url:
        yield url


def enter(browser, url, signed_in=True):
    browser.open(url + "/admin/")
    if signed_in:
        sign_in(browser, {"user": "admin", "password": PASSWORDS["admin"]})


def records(folder, browser):
    names = ("supplier", "category", "customer", "product", "order")
    queries = {name: f"select * from shop_{name}" for name in names}
    queries |= {name: f"select * from auth_{name}" for name in ("user", "group", "user_groups", "group_permissions")}
    queries["user_permissions"] = "select * from auth_user_user_permissions"
    found = rows(Path(folder) / "live/shop.db", queries)
    del found["user", 1]["last_login"]  # set by `enter`
    return found


def sign_in(browser, values):
    browser.type("Username", values["user"])
    browser.type("Password", values["password"])
    browser.click("Log in")


def signed(values, before, after, answer):
    return only(before, after, changed={find(before, "user", username=values["user"]): {"last_login": bool}})


def search(browser, section, text):
    browser.click(section)
    browser.type("Search", text)
    browser.press("Enter")


def stock(browser, values):
    search(browser, "Products", values["product"])
    browser.click(values["product"])
    return next(control.value for control in browser.read().controls if control.name.startswith("Stock"))


def add_supplier(browser, values):
    browser.click("Suppliers")
    browser.click("Add supplier")
    for field in ("name", "city", "email"):
        browser.type(field.title(), values[field])
    browser.click("Save")


def supplier_added(values, before, after, answer):
    return only(before, after, added=[("supplier", {**values, "phone": ""})])


def reprice(browser, values):
    search(browser, "Products", values["product"])
    browser.click(values["product"].capitalize())
    browser.type("Price", values["price"])
    browser.click("Save")


def repriced(values, before, after, answer):
    product = find(before, "product", name=like(values["product"]))
    return only(before, after, changed={product: {"price": float(values["price"])}})


def rename(browser, values):
    browser.click("Categories")
    browser.click(values["old"])
    browser.type("Name", values["new"])
    browser.click("Save")


def renamed(values, before, after, answer):
    return only(before, after, changed={find(before, "category", name=values["old"]): {"name": values["new"]}})


def subscribe(browser, values):
    browser.click("Customers")
    browser.click(values["customer"])
    browser.tick("Gets the newsletter", True)
    browser.click("Save")


def subscribed(values, before, after, answer):
    return only(before, after, changed={find(before, "customer", name=values["customer"]): {"newsletter": 1}})


def ship(browser, values):
    browser.click("Orders")
    for reference in values.values():
        browser.tick(f"Select this object for an action - {reference}", True)
    browser.select("Action", "Mark selected orders as shipped")
    browser.click("Go")


def shipped(values, before, after, answer):
    orders = [find(before, "order", reference=reference) for reference in values.values()]
    return only(before, after, changed={order: {"status": "shipped"} for order in orders})


def add_product(browser, values):
    browser.click("Products")
    browser.click("Add product")
    browser.type("Name", values["name"])
    browser.type("SKU", values["sku"])
    browser.select("Category", values["category"])
    browser.type("Price", values["price"])
    browser.click("Save")


def product_added(values, before, after, answer):
    _, category = find(before, "category", name=values["category"])
    wanted = {"name": values["name"], "sku": values["sku"], "category_id": category, "price": float(values["price"])}
    return only(before, after, added=[("product", {**wanted, "supplier_id": None, "stock": 0, "featured": 0})])


def delete_order(browser, values):
    search(browser, "Orders", values["order"])
    browser.click(values["order"])
    browser.click("Delete")
    browser.click("Yes, I’m sure")


def order_deleted(values, before, after, answer):
    return only(before, after, gone=[find(before, "order", reference=values["order"])])


def _task(kind, wording, passed, steps, names, *values):
    return Task(kind, wording, tuple(dict(zip(names.split(), each, strict=True)) for each in values), passed, steps)


# fmt: off
TASKS = [
    _task("change", 'Sign in as {user}, my password is "{password}".', signed, sign_in, "user password signed_out",
          ("marta", PASSWORDS["marta"], True), ("owen", PASSWORDS["owen"], True)),
    _task("question", 'How many of the "{product}" do we have in stock?', answered, stock, "product answer",
          ("Watering can", 19), ("Linen tea towel", 112)),
    _task("change", 'We have a new supplier, "{name}" in {city}. Add them, with the email {email}.',
          supplier_added, add_supplier, "name city email",
          ("Harrow Glassworks", "Sunderland", "info@harrowglass.example"), ("Ivy Lane", "Bath", "post@ivy.example")),
    _task("change", "The {product} should cost {price} from now on.", repriced, reprice, "product price",
          ("enamel mug", "7.75"), ("wool blanket", "84.50")),
    _task("change", 'Rename the {old} category to "{new}".', renamed, rename, "old new",
          ("Stationery", "Paper goods"), ("Garden", "Outdoors")),
    _task("change", "{customer} would like to get our newsletter.", subscribed, subscribe, "customer",
          ("Elin Berg",), ("Ben Okafor",)),
    _task("change", "Orders {first} and {second} went out today, so mark them as shipped.", shipped, ship,
          "first second", ("SO-1013", "SO-1018"), ("SO-1021", "SO-1015")),
    _task("change", 'Create a product called "{name}" under {category}, with SKU {sku} and a price of {price}.',
          product_added, add_product, "name category sku price",
          ("Butter dish", "Tableware", "TAB-207", "14.50"), ("Kneeling pad", "Garden", "GAR-307", "9.25")),
    _task("delete", "Order {order} was entered by mistake. Please delete it.", order_deleted, delete_order, "order",
          ("SO-1023",), ("SO-1017",)),
]
# fmt: on
