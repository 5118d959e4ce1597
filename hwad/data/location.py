"""Where the studies' tables are looked for."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    return Path(os.environ.get("HWAD_DATA") or platformdirs.user_cache_dir("hwad")).expanduser()
