"""Everything that a set of sweeps says, as results in families that can be compared."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from hwad.errors import listed
from hwad.report.configurations import Configuration, gather
from hwad.report.family import Family
from hwad.report.result import Result
from hwad.results.sweep import Sweep

PAIRWISE_COLUMNS = ["evaluation", "configuration_a", "configuration_b", "metric", "difference", "ci_low", "ci_high"]
PAIRWISE_COLUMNS += ["test", "p", "p_holm", "n_folds", "n_seeds", "wilcoxon_p", "wilcoxon_p_holm"]
MOST_OVERLAID, MOST_FAMILIES = 8, 3


def _shared_words(configurations: list[Configuration]) -> list[str]:
    first, *others = (each.distinctions for each in configurations)
    return [word for word in first if all(word in each for each in others)]


def _words_apart(sets: list[list[Configuration]]) -> list[str]:
    """For each set of configurations, the settings that it alone has throughout."""
    if len(sets) == 1:
        return [""]
    everywhere = _shared_words([each for own in sets for each in own])
    names = ["; ".join(word for word in _shared_words(own) if word not in everywhere) for own in sets]
    return [name if name and names.count(name) == 1 else f"set {number}" for number, name in enumerate(names, start=1)]


def _tell_families_apart(families: list[Family]) -> None:
    alike = defaultdict(list)
    for family in families:
        first = family.results[0]
        alike[first.configuration.data["label"], first.evaluation, first.is_main, bool(first.exploratory)].append(
            family
        )
    for twins in alike.values():
        sets = [[result.configuration for result in family.results] for family in twins]
        for family, words in zip(twins, _words_apart(sets), strict=True):
            family.apart = words


def _tell_tables_apart(configurations: list[Configuration]) -> None:
    alike: dict[str, dict[str, list[Configuration]]] = defaultdict(dict)
    for each in configurations:
        alike[each.data["label"]].setdefault(each.manifest["data_digest"], []).append(each)
    for sets in (list(by_digest.values()) for by_digest in alike.values()):
        for own, words in zip(sets, _words_apart(sets), strict=True):
            for each in own:
                each.data["apart"] = words


class Comparison:
    def __init__(self, sweeps: list[Sweep], names: Mapping[str, str] | None = None) -> None:
        self.sweeps = sweeps
        self.configurations, self.problems = gather(sweeps, names or {})
        self.families: list[Family] = []
        results = [
            Result(each, evaluation) for each in self.configurations for evaluation in each.manifest["fold_digests"]
        ]
        for result in sorted(results, key=lambda each: (bool(each.exploratory), not each.is_main, -len(each.keys))):
            if not any(family.admit(result) for family in self.families):
                self.families.append(Family([result]))
        for family in self.families:
            family.rank()
        _tell_families_apart(self.families)
        _tell_tables_apart(self.configurations)
        self.results = [result for family in self.families for result in family.results + family.repeats]

    @cached_property
    def by_table(self) -> list[Configuration]:
        """A configuration for each distinct table."""
        return list({each.manifest["data_digest"]: each for each in self.configurations}.values())

    @cached_property
    def datasets(self) -> list[tuple[dict[str, Any], list[str]]]:
        """Each table's description with its notes; a note that several share stands once."""
        seen: set[str] = set()
        described = []
        for first in self.by_table:
            alike = [
                each for each in self.configurations if each.manifest["data_digest"] == first.manifest["data_digest"]
            ]
            notes = []
            for note in dict.fromkeys(note for each in alike for note in each.manifest["notes"]):
                # A note on adjustment, for one, is true of some configurations only.
                having = [each.in_prose for each in alike if note in each.manifest["notes"]]
                notes.append(note if len(having) == len(alike) else f"For {listed(having, 3)}: {note}")
            notes = [note for note in notes if note not in seen]
            seen.update(notes)
            described.append((first.data, notes))
        return described

    @property
    def synthetic(self) -> bool:
        return any(each.data["synthetic"] for each in self.by_table)

    @property
    def digits(self) -> int:
        return max(each.digits for each in self.results)

    def featured(self, most: int, kind: str | None = None) -> list[Result]:
        """The results that get figures of their own, perhaps of one `kind` of outcome: each family's best in turn."""
        families = [each for each in self.families if kind in (None, each.results[0].outcome.kind)]
        lists = [[each for each in family.results if each.is_main] for family in families]
        held_out = [each for each in lists if each and each[0].holds_out]
        chosen = [each for row in zip_longest(*(held_out or lists)) for each in row if each][:most]
        return [each for each in self.results if each in chosen]

    def overlaid(self, kind: str) -> list[Family]:
        """The first few families of that outcome, each cut down to the results that its figures overlay."""
        families = [each for each in self.families if each.results[0].outcome.kind == kind and each.results[0].is_main]
        families = [each for each in families if each.results[0].holds_out] or families
        drawn = ([each for each in family.results[:MOST_OVERLAID] if not each.small_strata] for family in families)
        return [Family(each) for each in drawn if each][:MOST_FAMILIES]

    def summary(self) -> pd.DataFrame:
        rows = []
        for result in self.results:
            configuration = result.configuration
            row = {
                "configuration": result.name,
                "evaluation": result.evaluation,
                "dataset": configuration.data["name"],
                "model": configuration.choices["model"],
                "n_people": configuration.data["participants"],
                "n_folds": len(result.folds),
                "n_seeds": len(configuration.jobs),
                "n_missing_jobs": len(configuration.missing),
                "synthetic": configuration.data["synthetic"],
                "exploratory": bool(result.exploratory),
                "serious_findings": " ".join(
                    each["code"] for each in configuration.findings if each["severity"] == "serious"
                ),
            }
            for metric, scores in result.scores.items():
                low, high = result.interval(metric)
                row |= {f"{metric}_mean": result.mean(metric), f"{metric}_sd": result.sd(metric)}
                row |= {
                    f"{metric}_ci_low": low,
                    f"{metric}_ci_high": high,
                    f"{metric}_undefined": int(np.isnan(scores).sum()),
                }
            for name, (value, low, high) in result.outcome.report.pooled_estimates(result).items():
                row |= {name: value, f"{name}_ci_low": low, f"{name}_ci_high": high}
            rows.append(row)
        return pd.DataFrame(rows)

    def pairwise(self) -> pd.DataFrame:
        tables = [family.pairs for family in self.families if family.tested]
        return pd.concat(tables) if tables else pd.DataFrame(columns=PAIRWISE_COLUMNS)
