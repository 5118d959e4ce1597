"""The commands that only read results, `compare` and `waterfall`, and the summary that ends every sweep."""

from argparse import Namespace
from pathlib import Path

import pandas as pd

from hwad.cli.output import output_file, output_folder
from hwad.cli.pool import available_cores
from hwad.cli.terminal import say
from hwad.errors import HwadError, listed
from hwad.report.comparison import Comparison
from hwad.report.page import REPORT, write_report
from hwad.report.words import METRIC_NAMES, cautions, dataset_sentence, number, verdicts
from hwad.results.sweep import Sweep, load_sweep

MOST_ROWS = 24
SHORT_NAMES = {"balanced_accuracy": "Bal. acc.", "sensitivity": "Sens.", "specificity": "Spec."}
SHORT_NAMES |= {"threshold_sensitivity": "Sens.*", "threshold_specificity": "Spec.*"}


def compare(arguments: Namespace) -> None:
    sweeps = [load_sweep(path) for path in dict.fromkeys(arguments.sweeps)]
    if not any(sweep.jobs for sweep in sweeps):
        problems = [problem for sweep in sweeps for problem in sweep.problems]
        raise HwadError(f"No job has finished ({listed(problems, 2)}). Continue the sweep with `resume`.")
    summarise(sweeps, output_folder(arguments.out, "compare"))


def summarise(sweeps: list[Sweep], out: Path, workers: int | None = None) -> None:
    comparison = Comparison(sweeps)
    write_report(comparison, out, workers or available_cores())
    print()
    for data, notes in comparison.datasets:
        say(" ".join([dataset_sentence(data), *notes]))
    print(f"\n{_table(comparison)}\n")
    for text in verdicts(comparison.families, 4):
        say(text)
    for caution in cautions(comparison):
        say(f"! {caution}", hanging=True)
    print(f"\nReport:  {out / REPORT}\nResults: {out}")


def _table(comparison: Comparison) -> str:
    results = comparison.results[:MOST_ROWS]
    binary = all(len(result.classes) == 2 for result in results)
    shown = [
        "roc_auc",
        "accuracy",
        *(["sensitivity", "specificity"] if binary else ["balanced_accuracy", "macro_f1"]),
        "brier",
    ]
    with_threshold = any("threshold" in result.folds for result in results)
    shown += ["threshold_sensitivity", "threshold_specificity"] * with_threshold
    table = pd.DataFrame(
        {"configuration": result.name, "evaluation": result.evaluation, "folds": len(result.folds)}
        | {SHORT_NAMES.get(name, METRIC_NAMES[name]): number(result.mean(name)) for name in shown}
        for result in results
    )
    width = max(13, *table["configuration"].str.len())
    lines = [table.to_string(index=False, formatters={"configuration": f"{{:{width}}}".format})]
    if len(comparison.results) > len(results):
        lines.append(f"... and {len(comparison.results) - len(results)} more in summary.csv")
    return "\n".join([*lines, *["* at the threshold learned in training; the others at 0.5"] * with_threshold])


def waterfall(arguments: Namespace) -> None:
    from hwad.report.waterfall import save_waterfall

    out = output_file(arguments.out, arguments.overwrite)
    save_waterfall(arguments.job, arguments.participant, arguments.label, out)
    print(f"Wrote {out}")
