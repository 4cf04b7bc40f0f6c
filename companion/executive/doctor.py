"""A look at the home, the models and the browser, without loading or changing any of them."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from companion.browser.chromium import find_browser
from companion.browser.policy import Policy
from companion.config import Settings, load_settings
from companion.errors import CompanionError
from companion.executive.models import chosen_model
from companion.identity.record import is_born, load_identity
from companion.mind.self_check import has_passed
from companion.model.catalogue import CHAT_MODELS, Hardware
from companion.model.encoder import encoder_sources
from companion.model.files import gguf_path, has_encoder, resolve
from companion.store.database import FILE, Store


def examine(home: Path) -> dict[str, Any]:
    problems: list[str] = []
    settings, about_home = Settings(), {"path": str(home)}
    try:
        settings = load_settings(home)
        resolve(chosen_model(settings))
    except CompanionError as error:
        problems.append(str(error))
    try:
        about_home |= _examine_database(home, problems) if (home / FILE).exists() else {}
    except CompanionError as error:
        problems.append(str(error))
    name = chosen_model(settings)
    path = gguf_path(name)
    model = {"name": name, "path": str(path), "fetched": path.exists(), "checked": has_passed(path)}
    if name in CHAT_MODELS and not path.exists():
        problems.append(f"The model is not fetched yet. Run `companion model {name}`.")
    browser: dict[str, Any] = {"path": None, "allowed_sites": settings.browser.allowed_sites}
    try:
        Policy(settings.browser.allowed_sites)
        browser["path"] = find_browser(settings.browser.path)
    except CompanionError as error:
        problems.append(str(error))
    return {
        "home": about_home,
        "browser": browser,
        "model": model,
        "encoders": {source.repo: has_encoder(source) for source in encoder_sources(settings.memory)},
        "hardware": asdict(Hardware.detect()),
        "problems": problems,
    }


def _examine_database(home: Path, problems: list[str]) -> dict[str, Any]:
    store = Store(home)
    try:
        if (verdict := store.value("PRAGMA quick_check(1)")) != "ok":
            problems.append(f"{store.path}: is damaged: {verdict}")
        name = load_identity(store).current.name if is_born(store) else None
        return {"companion": name, "memories": store.value("SELECT count(*) FROM episodes WHERE status = 'current'")}
    finally:
        store.close()
