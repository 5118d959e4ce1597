"""The report's answer in plain words, shared with the terminal."""

from collections import Counter
from typing import Any

import numpy as np

from hwad.data.dataset import outcome_of
from hwad.data.describe import people_sentence
from hwad.errors import counted, listed, unconverged_sentence
from hwad.report.cells import Cell, estimate, interval, number, p_clause, with_interval
from hwad.report.cohort import cohorts_in
from hwad.report.comparison import Comparison
from hwad.report.family import ALPHA, Family, same_people
from hwad.report.inflation import inflation_of, inflation_sentences
from hwad.report.names import EVALUATIONS
from hwad.report.panels import Gain, Panels, averaging_sentence, gains, panels_of
from hwad.report.redaction import without_folders
from hwad.report.result import Result
from hwad.stats.privacy import FEWEST_PEOPLE
from hwad.stats.resampled import defined_mean

# They judge only the order of the predictions, so one prediction for everyone has a fixed score in them.
OF_ORDER = ("roc_auc", "c_index", "correlation")


def evaluation_name(result: Result) -> str:
    name = EVALUATIONS.get(result.evaluation, result.evaluation)
    return name if result.is_main else f"{name} within the training part"


def score(result: Result, metric: str) -> Cell:
    """With its 95% interval, and in a CSV file its SD across the folds."""
    is_fixed = result.role == "naive" and metric in OF_ORDER
    low, high = result.interval(metric) if metric in result.scores and not is_fixed else (np.nan, np.nan)
    return estimate(result.mean(metric), low, high, result.digits, SD=result.sd(metric))


def with_any_intervals(result: Result) -> str:
    """For a caption."""
    return "" if result.untested else ", with 95% intervals"


def dataset_name(data: dict[str, Any]) -> str:
    return data.get("label", data["name"]) + (" (synthetic data)" if data["synthetic"] else "")


def cohort_name(data: dict[str, Any]) -> str:
    """With what sets it apart from the report's other tables of that name, such as a filter."""
    return dataset_name(data) + (f" ({data['apart']})" if data.get("apart") else "")


def dataset_sentence(data: dict[str, Any]) -> str:
    return " ".join(map(_cohort_sentence, cohorts_in(data)))


def _cohort_sentence(data: dict[str, Any]) -> str:
    counts, remark = outcome_of(data).report.cohort_words(data)
    name = cohort_name(data) + (f", on which the models were {data['role']}" if "role" in data else "")
    size = f"{data['rows']:,} rows ({counts}), {counted(data['predictors'], 'predictor')}"
    return f"{name}: {size}. {people_sentence(data)} {remark}".strip()


def row_start(result: Result) -> dict[str, Any]:
    return {"Configuration": result.name, "Model": result.label, "evaluation": result.evaluation}


def family_title(family: Family) -> str:
    first = family.results[0]
    title = f"{dataset_name(first.configuration.data)}, {evaluation_name(first)}"
    title += f" ({family.apart})" if family.apart else ""
    return title + (", exploratory" if first.exploratory else "")


def finding_sentence(finding: dict[str, Any]) -> str:
    return " ".join(filter(None, [finding["summary"], finding["effect"]]))


def incomparable_sentence(result: Result) -> str:
    """For a validation whose predictors are not those that the model knows."""
    if not (faults := result.incomparable):
        return ""
    named = listed((f"{column} ({reason})" for column, reason in faults.items()), 5)
    return f"This cohort is not comparable with the training data in {named}, so these scores do not judge the model."


def verdicts(families: list[Family], most: int) -> list[str]:
    """Of the first families, and of any later one with a warning. A warning that several share is spelt out once."""
    said: set[Any] = {None}
    texts = []
    for position, family in enumerate(families):
        inflation = inflation_of(family.results[0])
        warning = inflation and (inflation.causes, inflation.forest, inflation.repaired)
        if position >= most and warning in said and not incomparable_sentence(family.results[0]):
            continue
        texts.append(verdict(family, len(families) > 1, repeated=warning in said))
        said.add(warning)
    return texts


def verdict(family: Family, titled: bool, repeated: bool = False) -> str:
    """A line for each point: whether the scores can be believed, which is best, and how surely."""
    best = family.results[0]
    inflated = inflation_sentences(best)
    if repeated and (inflation := inflation_of(best)):
        inflated = f"These scores are {inflation.verb} too."
    panels = (panel_sentence(each) for each in panels_of(family)[:2])
    points = [incomparable_sentence(best), inflated, *gain_sentences(family), _ranking(family, bool(inflated)), *panels]
    text = "\n".join(filter(None, points))
    return f"{family_title(family)}: {text}" if titled else text


def gain_sentences(family: Family) -> list[str]:
    """Whether the leading result beats its baseline, and whether any beats a prediction without predictors."""
    best, sentences = family.results[0], []
    for role in () if best.exploratory else best.rivals:
        found = gains(family, role)
        winners = [each for each, gain in found.items() if gain.p < ALPHA and gain.mean > 0]
        result = (
            best if role == "baseline" else winners[0] if winners else max(found, key=lambda each: found[each].mean)
        )
        if np.isfinite(found[result].mean):
            sentences.append(_gain_sentence(result, found[result], several=len(found) > 1))
    return sentences


def _gain_sentence(result: Result, gain: Gain, several: bool) -> str:
    rival, name, digits = gain.rival, result.in_prose, result.digits
    own, other = (number(each.mean(gain.metric), digits) for each in (result, rival))
    scores = f"{result.metric(gain.metric).in_prose} {own} against {other}"
    if result.untested:
        return f"Beside {rival.in_prose}, {name} has {scores}, which cannot be tested."
    if gain.p < ALPHA and gain.mean > 0:
        answer = f"{result.label} beats {rival.in_prose}:"
    elif rival.role == "baseline":
        answer = f"{result.label} is {'worse' if gain.p < ALPHA else 'not clearly better'} than {rival.in_prose}:"
    else:
        answer = f"No model {'clearly beats' if gain.mean > 0 else 'beats'} {rival.in_prose}: {name} has"
    test = f"Holm-adjusted {p_clause(gain.p)}" if several else p_clause(gain.p)
    change = f"a gain of {with_interval(gain.mean, gain.low, gain.high, digits)}"
    if gain.mean < 0:
        change = f"a loss of {with_interval(-gain.mean, -gain.high, -gain.low, digits)}"
    return f"{answer} {scores}, {change}, {test}."


def panel_sentence(panels: Panels) -> str:
    chosen, best = panels.smallest, panels.best
    loss, low, high = panels.losses[chosen]
    sentences = [f"No smaller panel is within {panels.margin:g} of the best, {best.in_prose}."]
    if next(iter(panels.losses)) is best:
        sentences = [f"The smallest panel is also the best: {best.in_prose}."]
    elif chosen is not best:
        sentences = [
            f"The smallest panel within {panels.margin:g} of the best is {chosen.in_prose}, which loses "
            f"{with_interval(loss, low, high, best.digits)} against {best.in_prose}."
        ]
        if not high <= panels.margin:
            sentences.append("A loss above the margin cannot be ruled out.")
    if averaging := averaging_sentence(chosen):
        sentences.append(averaging)
    return " ".join(sentences)


def small_sites_sentence(result: Result) -> str:
    if not result.by_site or not (small := result.small_sites):
        return ""
    pooled = next(by_seed[0] for by_seed in result.sites.values() if len(by_seed[0]) > 1)
    host, sites = result.folds["site"][pooled[0]], f"{counted(len(small), 'site')} of under {FEWEST_PEOPLE} people"
    return f"The {sites} were scored as one." if host in small else f"The score of {host} includes {sites}."


def _ranking(family: Family, inflated: bool) -> str:
    best, metric = family.results[0], family.metric
    name = best.metric(metric).in_prose
    if best.exploratory:
        return f"These scores are exploratory, because {best.exploratory}. They are not ranked or tested."
    if not np.isfinite(best.mean(metric)):
        return f"{best.metric(metric).label} is undefined in every fold, because each lacks a class or enough people."
    score = with_interval(best.mean(metric), *best.interval(metric), best.digits)
    subject = f"On the table as given, {best.in_prose}" if inflated else best.label
    achieves = (
        f"reaches {name}"
        if len(family.results) == 1
        else f"has the {'highest' if family.sign > 0 else 'lowest'} {name},"
    )
    sentences = [f"{subject} {achieves} {score}."]
    if best.by_site:
        own = ([positions[0] for positions in by_seed] for by_seed in best.sites.values())
        scores = np.array([defined_mean(best.scores[metric][each]) for each in own])
        if np.isfinite(scores).any():
            low, high = (number(each, best.digits) for each in (np.nanmin(scores), np.nanmax(scores)))
            sentences.append(f"Its sites range from {low} to {high}.")
        sentences += filter(None, [small_sites_sentence(best)])
    if best.untested:
        sentences.append(f"These scores have no intervals or tests, because {best.untested}.")
    if family.tested:
        sentences += _against_the_rest(family)
        # An inflated score promises nothing, with or without the luck of winning.
        if not inflated and family.common and np.isfinite((corrected := family.corrected_winner)[0]):
            scope = " on the folds that all share" if len(family.common) < len(family.keys) else ""
            sentences.append(
                f"Allowing for the luck of picking a winner{scope}, expect {with_interval(*corrected, best.digits)}."
            )
    return " ".join(sentences)


def _against_the_rest(family: Family) -> list[str]:
    others = family.pairs.head(len(family.results) - 1).assign(label=[each.in_prose for each in family.results[1:]])
    beaten = others["label"][(others["p_holm"] < ALPHA) & (family.sign * others["difference"] > 0)]
    if others["p"].isna().all():
        return ["It shares too few defined scores with the others for a test."]
    closest = others.dropna(subset="p").iloc[0]
    rival, uneven = closest["label"], len(family.common) < len(family.keys)
    low, high = sorted([family.sign * closest["ci_low"], family.sign * closest["ci_high"]])
    lead, digits = family.sign * closest["difference"], family.results[0].digits
    shared = f"On the {counted(closest['n_folds'], 'fold')} that they share, it" if uneven else "It"
    if round(lead, digits) == 0:
        sentences = [f"{shared} ties with {rival} (95% CI of the difference {interval(low, high, digits)})."]
    else:
        answer = "support this difference" if closest["p_holm"] < ALPHA else "cannot tell the two apart"
        sentences = [
            f"{shared} {'leads' if lead > 0 else 'trails'} {rival} by "
            f"{with_interval(lead, low, high, digits) if lead > 0 else with_interval(-lead, -high, -low, digits)}.",
            f"The data {answer} ({closest['test']}, Holm-adjusted {p_clause(closest['p_holm'])}).",
        ]
    if len(others) > 1 and len(beaten):
        sentences.append(f"It is clearly better than {len(beaten)} of the {len(others)} others: {listed(beaten, 4)}.")
    elif len(others) > 1:
        sentences.append("It is not clearly better than any of the others.")
    return sentences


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
    """What a reader must know before quoting the headline figures."""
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
