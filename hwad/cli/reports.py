"""The commands that only read results, `compare` and `waterfall`, and the summary that ends every sweep."""

import re
import shutil
import sys
from argparse import Namespace
from pathlib import Path

from hwad.cli.output import output_file, output_folder
from hwad.cli.terminal import say, show
from hwad.errors import HwadError, suggestion
from hwad.report.brief import Brief
from hwad.report.comparison import Comparison
from hwad.report.page import REPORT, write_report
from hwad.results.sweep import Sweep, check_any_finished, load_sweep
from hwad.sweep.pool import own_pool

# A key can be a setting such as selector=none, and a name can have one in brackets, as in Ridge (C=1).
NAMING = re.compile(r"([^(]+)=(.+)")


def compare(arguments: Namespace) -> None:
    sweeps = [load_sweep(path) for path in dict.fromkeys(arguments.sweeps)]
    check_any_finished(sweeps)
    if malformed := [each for each in arguments.name if not NAMING.fullmatch(each)]:
        raise HwadError(f"--name takes KEY=NAME, as in --name rf=Forest, and not '{malformed[0]}'.")
    names = {found[1]: found[2] for found in map(NAMING.fullmatch, arguments.name) if found}
    summarise(sweeps, output_folder(arguments.out, "compare"), title=arguments.title, names=names)


def summarise(
    sweeps: list[Sweep],
    out: Path,
    workers: int | None = None,
    title: str | None = None,
    names: dict[str, str] | None = None,
) -> None:
    comparison = Comparison(sweeps, names)
    known = sorted(set().union(*(each.nameable for each in comparison.configurations)))
    for key in (key for key in names or {} if key not in known):
        advice = suggestion(key, [each for each in known if ("=" in each) == ("=" in key)])
        say(f"! Nothing in these results is called '{key}'. {advice}", hanging=True, style="yellow")
    write_report(comparison, out, own_pool(workers).run_all, title)
    brief = Brief.of(comparison)
    say("\n".join(["", *brief.tables]))
    print()
    if sys.stdout.isatty():
        for position, table in enumerate(brief.scores_within(shutil.get_terminal_size().columns)):
            if position:
                print()
            show(table)
        say("\n".join([*brief.footnotes, ""]))
    else:
        print(f"{brief.scores_text}\n")
    say("\n".join(brief.verdicts), style="bold")
    for caution in brief.cautions:
        say(f"! {caution}", hanging=True, style="yellow")
    print(f"\nReport:  {out / REPORT}\nResults: {out}")


def waterfall(arguments: Namespace) -> None:
    from hwad.report.waterfall import save_waterfall

    out = output_file(arguments.out, arguments.overwrite)
    save_waterfall(arguments.job, arguments.participant, arguments.label, out)
    print(f"Wrote {out}")
