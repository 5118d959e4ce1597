"""What a reader must know before quoting a figure."""

from collections import Counter

import numpy as np

from hwad.errors import counted, listed, unconverged_sentence
from hwad.report.comparison import Comparison
from hwad.report.family import Family, same_people
from hwad.report.inflation import inflation_of
from hwad.report.redaction import without_folders
from hwad.report.result import Result
from hwad.report.words import evaluation_name, finding_sentence, incomparable_sentence


def travelling_warning(comparison: Comparison) -> str:
    """For each figure and LaTeX table, since they are pasted into papers without the verdict."""
    warnings: dict[str, str] = {}
    for result in comparison.results:
        name = result.configuration.data["label"]
        if incomparable_sentence(result):
            columns = listed(result.incomparable, 3)
            warnings.setdefault(name, f"{name} is not comparable with the training data in {columns}.")
        elif name not in warnings and (inflation := inflation_of(result)):
            warnings[name] = inflation.stamp(name)
    return " ".join(list(warnings.values())[:4])


def figure_stamp(comparison: Comparison) -> str:
    return f"{'Synthetic data.' if comparison.synthetic else ''} {travelling_warning(comparison)}".strip()


def cautions(comparison: Comparison) -> list[str]:
    lines = ["These results come from synthetic data and say nothing about real people."] * comparison.synthetic
    names, said = [each.data["label"] for each in comparison.by_table], set()
    for each, name in zip(comparison.by_table, names, strict=True):
        table = f"{name} with {each.data['predictors']} predictors" if names.count(name) > 1 else name
        if each.manifest["data_digest"] not in each.sweep.audits:
            lines.append(f"The audit of {table} has not run. `resume` completes it.")
        for sentence in (finding_sentence(finding) for finding in each.findings if finding["severity"] == "serious"):
            if (name, sentence) not in said:
                said.add((name, sentence))
                lines.append(f"A defect in {table}: {sentence}")
    if problems := comparison.problems:
        lines.append(f"These figures lack {counted(len(problems), 'job')}: {without_folders(listed(problems, 3))}")
    unconverged: Counter[str] = Counter()
    for result in comparison.results:
        unconverged[result.in_prose] += result.unconverged_fits
    if unconverged := +unconverged:
        lines.append(unconverged_sentence(unconverged.total(), listed(unconverged, 4)))
    for each in comparison.configurations:
        if each.apart:
            lines.append(f"{each.label} is kept apart from an earlier run of the same settings: {each.apart}.")
    return lines + _gaps(comparison)


def _undefined_folds(result: Result) -> str:
    """Of the main metric, or of one that rests on a learned cut: whichever has the most."""
    names = [name for name in result.scores if result.metric(name).learned and np.isfinite(result.mean(name))]
    # The verdict speaks of the small sites.
    expected = len(result.folds) - sum(map(len, result.sites.values())) if result.by_site else 0
    undefined = {name: np.isnan(result.scores[name]).sum() - expected for name in (result.outcome.main_metric, *names)}
    name = max(undefined, key=undefined.__getitem__)
    if not undefined[name]:
        return ""
    return (
        f"{undefined[name]} of {len(result.folds) - expected} for the {result.metric(name).in_prose} of "
        f"{result.in_prose}"
    )


def _gaps(comparison: Comparison) -> list[str]:
    lines = []
    if counts := [text for each in comparison.results if (text := _undefined_folds(each))]:
        lines.append(f"Some means leave out folds that lack a class or enough people: {listed(counts, 3)}.")
    firsts: dict[str, Family] = {}
    for family in comparison.families:
        if family.tested and any(len(result.keys) > len(family.common) for result in family.results):
            lines.append("Not every configuration has every seed. Each test uses the folds that its pair shares.")
        design = evaluation_name(family.results[0])
        first = firsts.setdefault(design, family) if not family.results[0].exploratory else family
        if first is not family:
            one, other = first.results[0], family.results[0]
            reason = "their folds differ" if same_people(one, other) else "their rows are different people or labels"
            lines.append(
                f"There is no test between {one.in_prose} and {other.in_prose} ({evaluation_name(one)}): {reason}."
            )
    return list(dict.fromkeys(lines))[:12]
