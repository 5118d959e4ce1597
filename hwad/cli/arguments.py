"""The subcommands, their flags and the help text."""

import argparse
import shlex
import sys
import textwrap
from pathlib import Path
from typing import NoReturn

import hwad
from hwad.errors import HwadError, suggestion
from hwad.settings import CONFIG_FOLDER

GROUPS = (
    "dataset",
    "outcome",
    "model",
    "selector",
    "resampling",
    "harmonisation",
    "search",
    "calibration",
    "cv",
    "explainer",
    "threshold",
    "preprocessing",
    "confounders",
    "experiment",
)
COMMANDS = {
    "compare": ("reports:compare", "compare finished or partial sweeps; nothing is refitted"),
    "resume": ("commands:resume", "run what an interrupted sweep left unfinished"),
    "audit": ("tables:audit", "look for leaks and defects in a table"),
    "export": ("tables:export", "write a dataset as CSV, such as the realigned DARWIN"),
    "waterfall": ("reports:waterfall", "plot one participant's stored SHAP values"),
    "fit": ("commands:fit", "evaluate a model, train it on all rows and save it"),
    "predict": ("models:predict", "apply a saved model to a table"),
    "validate": ("models:validate", "score a saved model on another labelled cohort"),
}
EXAMPLES = (
    "-m model=rf,xgb seed=42..51",
    "-m dataset=darwin_synthetic model=lr,svm",
    "model=svm calibration=sigmoid cv.outer_folds=10",
    "-m experiment=darwin_models",
    "-m dataset=adni dataset.cognition=true,false model=lr,svm,rf,fnn",
    "dataset=table dataset.path=cohort.xlsx dataset.target=diagnosis model=auto",
    "model=xgb --cfg job",
)


def program() -> str:
    return f"python {shlex.quote(sys.argv[0])}" if sys.argv[0].endswith("run.py") else "hwad"


def path(text: str) -> Path:
    return Path(text).expanduser().absolute()


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise HwadError(f"{message}. See `{self.prog} --help`.")


def _overview() -> str:
    options = {group: sorted(each.stem for each in (CONFIG_FOLDER / group).glob("*.yaml")) for group in GROUPS}
    groups = [
        textwrap.fill(" ".join(names), 100, initial_indent=f"  {group:15}", subsequent_indent=" " * 17)
        for group, names in options.items()
    ]
    return "\n".join(
        ["groups (choose with group=option, change with group.key=value):", *groups, "", "commands:"]
        + [f"  {name:15}{summary}" for name, (_, summary) in COMMANDS.items()]
        + ["", "examples:", *(f"  {program()} {example}" for example in EXAMPLES)]
    )


def _parser(command: str | None) -> Parser:
    if command is None:
        parser = Parser(program(), description=hwad.__doc__, epilog=_overview())
        parser.formatter_class = argparse.RawDescriptionHelpFormatter
        parser.add_argument("-m", "--multirun", action="store_true", help="sweep over values: a,b or A..B (inclusive)")
        questions = parser.add_argument_group("questions to Hydra about the first job; nothing is run").add_argument
        questions("-c", "--cfg", choices=["job", "hydra", "all"], help="print its config")
        questions("--resolve", action="store_true", help="with --cfg: fill in the interpolations")
        questions("-p", "--package", help="with --cfg: print only this part, such as model")
        questions("-i", "--info", nargs="?", const="all", metavar="TOPIC", help="print how it is composed")
        questions("-sc", "--shell-completion", action="store_true", help="tab completion, as in -sc install=bash")
        questions("--hydra-help", action="store_true", help="Hydra's own help")
        parser.add_argument("--version", action="version", version=f"hwad {hwad.__version__}")
    else:
        parser = Parser(f"{program()} {command}", description=COMMANDS[command][1])
    add = parser.add_argument
    if command in {None, "audit", "export", "fit"}:
        add("overrides", nargs="*", metavar="KEY=VALUE", help="changes to the config")
        add("-cd", "--config-dir", type=path, metavar="DIR", help="a folder with your own options, such as model/")
        add("-cn", "--config-name", default="config", metavar="NAME", help="another primary config")
        add("-cp", "--config-path", type=path, metavar="DIR", help="the primary config's folder, such as JOB/.hydra")
    if command in {"predict", "validate"}:
        add("model", type=path, metavar="MODEL")
        add("table", type=path, metavar="TABLE")
        add("--join", nargs="+", type=path, default=[], metavar="TABLE", help="further tables, joined as in training")
        add("--trust", default="", metavar="TYPES", help="further types that the model may hold, separated by commas")
        add("--sheet", help="the sheet of a workbook")
        add("--decimal", choices=["point", "comma"], help="the decimal mark, where the file leaves it open")
    if command in {"export", "waterfall", "fit", "predict"}:
        add("--out", type=path, required=True, metavar="MODEL" if command == "fit" else "FILE")
        add("--overwrite", action="store_true", help="replace the output if it exists")
    if command in {"compare", "audit", "validate"}:
        add("--out", type=path, metavar="DIR", help="the output folder (default: a new one under multirun/)")
    if command == "compare":
        add("sweeps", nargs="+", type=path, metavar="SWEEP", help="the folder of a sweep or of a validation")
        add("--title", help="the report's title")
        add(
            "--name",
            action="append",
            default=[],
            metavar="KEY=NAME",
            help="a readable name, as in rf=Forest or P=Patient",
        )
    elif command == "resume":
        add("sweep", type=path, metavar="SWEEP")
        add("overrides", nargs="*", metavar="KEY=VALUE", help="workers=N, or another hydra/launcher and its settings")
    elif command == "waterfall":
        add("job", type=path, metavar="JOB", help="a job's folder in a sweep that ran with explainer=shap")
        add("participant", metavar="ID")
        add("--class", dest="label", metavar="CLASS", help="the class to explain (default: the predicted one)")
    elif command == "fit":
        add("--coverage", type=float, default=0.9, help="of the conformal sets or intervals (default: 0.9)")
        add("--intended-use", metavar="TEXT", help="for the model card")
    elif command == "predict":
        add("--explain", type=int, nargs="?", const=3, default=0, metavar="N", help="add N leading SHAP features")
    elif command == "validate":
        add("--prevalence", type=float, help="for the predictive values (default: the cohort's own)")
        add("--where", metavar="FILTER", help="the rows to score, as in dataset.where")
        add("--shared-ids", choices=["drop", "keep"], help="rows with a training participant's ID but other values")
        add("--target", metavar="COLUMN", help="the label column, if it has another name than in training")
    return parser


def parse_arguments(argv: list[str]) -> argparse.Namespace:
    command = argv[0] if argv and argv[0] in COMMANDS else None
    if command is None and argv and argv[0].isalpha():
        raise HwadError(f"There is no command '{argv[0]}'. {suggestion(argv[0], COMMANDS)}")
    arguments = _parser(command).parse_intermixed_args(argv[1:] if command else argv)
    if command is None and (arguments.resolve or arguments.package) and not arguments.cfg:
        raise HwadError("--resolve and --package only change what --cfg prints. Add `--cfg job`.")
    arguments.handler = COMMANDS[command][0] if command else "commands:start"
    # Without the output folder, so that the command can be run again.
    repeatable = [each for each in argv if not each.startswith(("hydra.sweep.dir=", "hydra.run.dir="))]
    arguments.command_line = f"{program()} {shlex.join(repeatable)}".strip()
    return arguments
