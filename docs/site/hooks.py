"""What MkDocs does to each page before it renders it."""

import re
import runpy
from pathlib import Path
from typing import Any

# The page of the reference lists the names that `hwad` offers, and mkdocstrings needs the modules that define them.
PUBLIC_NAME = re.compile(r"^::: hwad\.(\w+)$", re.MULTILINE)
MODULE_OF = runpy.run_path(str(Path(__file__).parents[2] / "hwad" / "__init__.py"))["_HOME"]
# tests/manual.py reads the word after a fence's language, which Python-Markdown would take for the end of the fence.
FENCE = re.compile(r"^```(\w+) (\S+)$", re.MULTILINE)
# Parameters that share a docstring's entry would all get the first one's default. The signature has the right ones.
LISTED_DEFAULT = re.compile(r", default:\s*<code>.*?</code>\s*", re.DOTALL)
# The other classes are settings, and their methods are for hwad to call.
WITH_MEMBERS = {"Evaluation", "SavedModel"}


def _fence(found: re.Match[str]) -> str:
    language, argument = found.groups()
    return f"```{language}" if language in {"sh", "text"} else f'```{language} title="{argument}"'


def _reference(found: re.Match[str]) -> str:
    name = found[1]
    entry = f"::: {MODULE_OF[name]}.{name}"
    return entry if name in WITH_MEMBERS else f"{entry}\n    options: {{members: false}}"


def on_page_markdown(markdown: str, **_: Any) -> str:
    return PUBLIC_NAME.sub(_reference, FENCE.sub(_fence, markdown))


def on_page_content(html: str, **_: Any) -> str:
    return LISTED_DEFAULT.sub("", html)
