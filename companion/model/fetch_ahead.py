"""Run by the launcher while llama.cpp compiles: download what the first conversation will need."""

import sys

from companion.config import load_settings
from companion.events import unwatched
from companion.model.encoder import encoder_sources
from companion.model.files import download_ahead, fetch_encoder
from companion.model.models import chosen_model
from companion.paths import home_folder

if __name__ == "__main__":
    settings = load_settings(home_folder())
    for source in encoder_sources(settings.memory):
        fetch_encoder(source, unwatched)
    if "chat" in sys.argv:
        download_ahead(chosen_model(settings), unwatched)
