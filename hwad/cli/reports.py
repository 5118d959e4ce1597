"""The commands that only read results, `compare` and `waterfall`, and the summary that ends every sweep."""

from argparse import Namespace
from pathlib import Path

from hwad.cli.output import output_file, output_folder
from hwad.cli.terminal import say
from hwad.report.brief import Brief
from hwad.report.comparison import Comparison
from hwad.report.page import REPORT, write_report
from hwad.results.sweep import Sweep, check_any_finished, load_sweep
from hwad.sweep.pool import own_pool


def compare(arguments: Namespace) -> None:
    sweeps = [load_sweep(path) for path in dict.fromkeys(arguments.sweeps)]
    check_any_finished(sweeps)
    summarise(sweeps, output_folder(arguments.out, "compare"))


def summarise(sweeps: list[Sweep], out: Path, workers: int | None = None) -> None:
    comparison = Comparison(sweeps)
    write_report(comparison, out, own_pool(workers).run_all)
    brief = Brief.of(comparison)
    say("\n".join(["", *brief.tables]))
    print(f"\n{brief.scores_text}\n")
    say("\n".join(brief.verdicts))
    for caution in brief.cautions:
        say(f"! {caution}", hanging=True)
    print(f"\nReport:  {out / REPORT}\nResults: {out}")


def waterfall(arguments: Namespace) -> None:
    from hwad.report.waterfall import save_waterfall

    out = output_file(arguments.out, arguments.overwrite)
    save_waterfall(arguments.job, arguments.participant, arguments.label, out)
    print(f"Wrote {out}")
