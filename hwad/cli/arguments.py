"""The subcommands, their flags and the help text."""

import argparse
import re
import shlex
import sys
from pathlib import Path
from typing import NoReturn

import hwad
from hwad.cli.overview import NAME_WIDTH, WIDTH, overview
from hwad.cli.routes import command_advice, flag_route
from hwad.errors import HwadError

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
OUTPUTS = {
    "export": "the CSV file to write",
    "waterfall": "the figure to write, as PNG, PDF or SVG",
    "fit": "the file in which to save the model",
    "predict": "the CSV file for the predictions",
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


class Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=NAME_WIDTH, width=WIDTH)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise HwadError(f"{message}. See `{self.prog} --help`.")


def _help(parser: Parser, own_folder: Path | None) -> str:
    if own_folder and not own_folder.is_dir():
        raise HwadError(f"There is no folder {own_folder}. Give --config-dir the folder that holds your configs.")
    commands = {name: summary for name, (_, summary) in COMMANDS.items()}
    examples = [f"{program()} {example}" for example in EXAMPLES]
    return f"{parser.format_help()}\n{overview([*GROUPS, 'scoring'], commands, examples, own_folder)}"


def parser_of(command: str | None) -> Parser:
    if command is None:
        description = str(hwad.__doc__).replace(". ", ".\n")
        parser = Parser(program(), description=description, formatter_class=Formatter, add_help=False)
        # Not argparse's own, which would answer before --config-dir is read.
        parser.add_argument(
            "-h", "--help", action="store_true", help="show this help, with any options in --config-dir"
        )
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
        parser = Parser(f"{program()} {command}", description=COMMANDS[command][1], formatter_class=Formatter)
    add = parser.add_argument
    if command in {None, "audit", "export", "fit"}:
        add(
            "overrides",
            nargs="*",
            metavar="KEY=VALUE",
            help="options and settings, such as model=lr or seed=1",
        )
        add("-cd", "--config-dir", type=path, metavar="DIR", help="a folder with your own options, such as model/")
        add(
            "-cn",
            "--config-name",
            default="config",
            metavar="NAME",
            help="start from this config file in place of hwad's own",
        )
        add("-cp", "--config-path", type=path, metavar="DIR", help="the primary config's folder, such as JOB/.hydra")
    if command in {"predict", "validate"}:
        add("model", type=path, metavar="MODEL", help="a model that `fit` saved")
        add(
            "table",
            type=path,
            metavar="TABLE",
            help="the people's table, with the columns that the model was trained on",
        )
        add(
            "--join",
            action="extend",
            nargs="+",
            type=path,
            default=[],
            metavar="TABLE",
            help="further tables, joined as in training",
        )
        add("--trust", default="", metavar="TYPES", help="further types that the model may hold, separated by commas")
        add("--sheet", help="the sheet of a workbook")
        add("--decimal", choices=["point", "comma"], help="the decimal mark, where the file leaves it open")
    if command in OUTPUTS:
        add("--out", type=path, required=True, metavar="MODEL" if command == "fit" else "FILE", help=OUTPUTS[command])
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
        add("sweep", type=path, metavar="SWEEP", help="the folder of the interrupted sweep")
        add(
            "overrides",
            nargs="*",
            metavar="KEY=VALUE",
            help="workers=N, the settings of a cluster, or where a table now lies, as in dataset.path=NEW",
        )
        add("-cd", "--config-dir", type=path, metavar="DIR", help="where the folder with your own options now lies")
        add("-cp", "--config-path", type=path, metavar="DIR", help="where the primary config's folder now lies")
    elif command == "waterfall":
        add("job", type=path, metavar="JOB", help="a job's folder in a sweep that ran with explainer=shap")
        add("participant", metavar="ID", help="the participant, as named in the job's predictions.csv")
        add("--class", dest="label", metavar="CLASS", help="the class to explain (default: the predicted one)")
    elif command == "fit":
        add(
            "--coverage",
            type=float,
            default=0.9,
            help="how often a prediction's set or interval holds the truth (default: 0.9)",
        )
        add("--intended-use", metavar="TEXT", help="what the model is meant for, to be stated on its model card")
    elif command == "predict":
        add(
            "--explain",
            type=int,
            nargs="?",
            const=3,
            default=0,
            metavar="N",
            help="add each person's N most influential predictors (default: 3)",
        )
    elif command == "validate":
        add("--prevalence", type=float, help="the share of cases that predictive values assume (default: the cohort's)")
        add("--where", metavar="FILTER", help="the rows to score, as in dataset.where")
        add(
            "--shared-ids",
            choices=["drop", "keep"],
            help="drop or keep rows with a training participant's ID but other values",
        )
        add("--target", metavar="COLUMN", help="the label column, if it has another name than in training")
    return parser


def _refuse_setting_as_flag(word: str, argv: list[str]) -> None:
    flag, _, value = word.partition("=")
    following = argv[argv.index(word) + 1 :] if word in argv else []
    if not value and following and not following[0].startswith("-") and "=" not in following[0]:
        value = following[0]
    if route := flag_route(flag, value):
        raise HwadError(f"There is no flag {flag}. {route}")


def parse_arguments(argv: list[str]) -> argparse.Namespace:
    command = argv[0] if argv and argv[0] in COMMANDS else None
    if command is None and argv and re.fullmatch(r"\w[\w-]*", argv[0]):
        raise HwadError(f"There is no command '{argv[0]}'. {command_advice(argv[0], COMMANDS)}")
    parser = parser_of(command)
    arguments, unknown = parser.parse_known_intermixed_args(argv[1:] if command else argv)
    if command is None and arguments.help:
        print(_help(parser, arguments.config_dir))
        parser.exit()
    if unknown:
        if command is None:
            _refuse_setting_as_flag(unknown[0], argv)
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    if command is None and (arguments.resolve or arguments.package) and not arguments.cfg:
        raise HwadError("--resolve and --package only change what --cfg prints. Add `--cfg job`.")
    arguments.handler = COMMANDS[command][0] if command else "commands:start"
    # Without the output folder, so that the command can be run again.
    repeatable = [each for each in argv if not each.startswith(("hydra.sweep.dir=", "hydra.run.dir="))]
    arguments.command_line = f"{program()} {shlex.join(repeatable)}".strip()
    return arguments
