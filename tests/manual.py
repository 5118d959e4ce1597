"""Follows the manual's pages as a reader would, and compares what they quote with what is printed.

    python -m tests.manual --update [PAGE ...]     rewrites the quoted outputs from real runs

The words after a block's opening fence say what it is.

    sh            Commands: `python run.py ...` or `head -N FILE`. A line that ends in a backslash goes on.
    sh stops      Commands that must be refused.
    python        Code. The blocks of a page share their names.
    yaml FILE     A file that the reader saves, in this or any other language.
    text          Directly after commands or code, with no sentence between: what they print.
    text 2,3      Those paragraphs of it. Empty lines part the paragraphs, and -1 is the last.
    bash          Commands that are only shown, such as those that install.

Commands whose output is quoted run as they are written. The others run at a small size, so quoted ones must not read
their results.
"""

import argparse
import contextlib
import io
import os
import re
import shlex
import shutil
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

from hwad.cli.main import run
from hwad.cli.plan import make_plan
from hwad.studies.adni.synthetic import synthetic_adni_table

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REAL_TABLES = (
    "darwin.csv",
    "ad_csf.csv",
    "dermatology.csv",
    "heart_4sites.csv",
    "parkinsons.csv",
    "paquid_events.csv",
    "paquid_visits.csv",
    "parkinsons_updrs.tsv",
)
BLOCK = re.compile(r"^```(?P<language>\w+) ?(?P<argument>\S*)\n(?P<text>.*?)^```$", re.MULTILINE | re.DOTALL)
# Digits inside a name, as in apoe4, are no figure.
NUMBER = re.compile(r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?")
DATED_FOLDER = re.compile(r"multirun/\d{4}-\d\d-\d\d/[\d-]+")
SMALL = {"n_estimators": 3, "max_iter": 5, "trees": 2, "budget": 1, "outer_folds": 2, "samples": 300}
PAGE_WIDTH = 100
# Later digits of a stored probability differ between processors.
MOST_DECIMALS = 5


@dataclass
class Quote:
    """An output block, beside what its commands print now."""

    block: re.Match[str]
    printed: str

    @property
    def wrong_figures(self) -> list[str]:
        return figures_not_in(self.block["text"], self.printed)


def figures_not_in(quoted: str, printed: str) -> list[str]:
    """Every quoted number must be printed, in the same order and within the quote's rounding. The words are free."""
    found = [float(each.replace(",", "")) for each in NUMBER.findall(printed)]
    wrong, start = [], 0
    for figure in NUMBER.findall(quoted):
        value, rounding = (
            float(figure.replace(",", "")),
            0.5001 * 10 ** -min(len(figure.partition(".")[2]), MOST_DECIMALS),
        )
        # A count is exact, or else a quoted 1 would match any score.
        allowed = rounding if "." in figure else 0
        position = next((at for at in range(start, len(found)) if abs(found[at] - value) <= allowed), None)
        if position is None:
            wrong.append(figure)
        else:
            start = position + 1
    return wrong


def runs_something(page: Path) -> bool:
    return any(block["language"] in {"sh", "python"} for block in BLOCK.finditer(page.read_text()))


def follow(page: Path, folder: Path, data: Path) -> list[Quote]:
    """Saves the page's files in `folder` and runs its blocks there, in order. `data` holds the real tables."""
    text, quotes = page.read_text(), []
    blocks = list(BLOCK.finditer(text))
    names: dict[str, Any] = {}
    with _as_a_reader(folder, data, draws=page.stem == "papers"):
        for block, after in zip(blocks, [*blocks[1:], None], strict=True):
            language, argument = block["language"], block["argument"]
            if language in {"text", "bash"}:
                continue
            if argument and language != "sh":
                Path(argument).parent.mkdir(parents=True, exist_ok=True)
                Path(argument).write_text(block["text"])
            elif after and after["language"] == "text" and not text[block.end() : after.start()].strip():
                quotes.append(Quote(after, _excerpt(_run(block, names), after["argument"], folder)))
            else:
                with _at_a_small_size():
                    _run(block, names)
    return quotes


def _run(block: re.Match[str], names: dict[str, Any]) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        if block["language"] == "python":
            exec(block["text"], names)
        elif block["language"] == "sh":
            for line in block["text"].replace("\\\n", " ").splitlines():
                _run_command(line, must_stop=block["argument"] == "stops")
    return printed.getvalue()


def _run_command(line: str, must_stop: bool) -> None:
    match shlex.split(line, comments=True):
        case []:
            pass
        case ["head", count, file]:
            print(*Path(file).read_text().splitlines()[: abs(int(count))], sep="\n")
        case ["python", "run.py", *arguments]:
            if absl := sys.modules.get("absl.logging"):
                # Hydra closes earlier log handlers, and this one of TensorFlow's would take pytest's stream with it.
                absl.get_absl_handler().python_handler.stream = sys.__stderr__
            with contextlib.redirect_stderr(io.StringIO()) as errors:
                code = run(arguments)
            assert code == (2 if must_stop else 0), f"{line}\n{errors.getvalue()}"
            if must_stop:
                print(*(textwrap.fill(each, PAGE_WIDTH) for each in errors.getvalue().splitlines()), sep="\n")
        case _:
            raise AssertionError(f"The tests cannot run this line. Put it in a bash block: {line}")


def _excerpt(printed: str, chosen: str, folder: Path) -> str:
    """The chosen paragraphs, without what differs between machines and days."""
    printed = DATED_FOLDER.sub("multirun/<date>/<time>", printed.replace(f"{folder.resolve()}{os.sep}", ""))
    paragraphs = re.split(r"\n\n+", re.sub(r" +$", "", printed, flags=re.MULTILINE).strip("\n"))
    numbers = [int(each) for each in chosen.split(",")] if chosen else range(1, len(paragraphs) + 1)
    assert max(map(abs, numbers)) <= len(paragraphs), f"This lacks one of the paragraphs {chosen}:\n{printed}"
    return "\n\n".join(paragraphs[number - 1 if number > 0 else number] for number in numbers) + "\n"


@contextlib.contextmanager
def _as_a_reader(folder: Path, data: Path, draws: bool) -> Iterator[None]:
    """Drawing takes most of a small run's time, so it is left to the page that makes every kind of figure."""
    for name in REAL_TABLES:
        shutil.copy(data / name, folder)
    synthetic_adni_table(150).to_csv(folder / "ADNIMERGE.csv", index=False)
    with (
        contextlib.chdir(folder),
        mock.patch.dict(os.environ, HWAD_DATA=str(folder), COLUMNS=str(PAGE_WIDTH)),
        contextlib.nullcontext() if draws else mock.patch("hwad.report.page._save_figures"),
    ):
        yield


@contextlib.contextmanager
def _at_a_small_size() -> Iterator[None]:
    with (
        mock.patch("hwad.cli.commands.make_plan", _small_plan),
        mock.patch("hwad.cli.execution.make_plan", _small_plan),
    ):
        yield


def _small_plan(*arguments: Any) -> Any:
    """A few of the command's jobs, on this machine. The network has tests of its own."""
    plan = make_plan(*arguments)
    jobs = [job for job in plan.jobs if job.choices["model"] != "fnn"]
    plan.jobs = [jobs[index] for index in sorted({0, min(1, len(jobs) - 1), len(jobs) // 2, len(jobs) - 1})]
    plan.master.hydra.runtime.choices["hydra/launcher"] = "basic"
    for job in plan.jobs:
        _shrink(job.config)
    return plan


def _shrink(config: dict[str, Any]) -> None:
    for key, value in config.items():
        if key == "grid":
            config[key] = {
                name: [SMALL.get(name, values[0])] if isinstance(values, list) else values
                for name, values in value.items()
            }
        elif isinstance(value, dict):
            _shrink(value)
        elif key in SMALL or (key == "permutations" and value):
            config[key] = SMALL.get(key, 2)


def with_printed(text: str, quotes: list[Quote]) -> str:
    for quote in reversed(quotes):
        text = text[: quote.block.start("text")] + quote.printed + text[quote.block.end("text") :]
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--update", action="store_true", required=True, help="rewrite the quoted outputs")
    parser.add_argument("pages", nargs="*", type=Path, metavar="PAGE", help="such as docs/tutorial.md (default: all)")
    data = Path(os.environ.get("HWAD_DATA") or ROOT.parent / "shared" / "data").absolute()
    for page in parser.parse_args().pages or PAGES:
        if not re.search(r"^```\n+```text", text := page.read_text(), re.MULTILINE):
            continue
        with tempfile.TemporaryDirectory() as folder:
            quotes = follow(page, Path(folder), data)
        page.write_text(with_printed(text, quotes))
        changed = [figure for quote in quotes for figure in quote.wrong_figures]
        print(page.name, f"no longer has {', '.join(changed)}: check its sentences" if changed else "keeps its figures")


if __name__ == "__main__":
    main()
