"""The report's answer in plain words, shared with the terminal."""

from typing import Any

import numpy as np

from hwad.errors import counted, listed
from hwad.report.cells import interval, number, p_clause, with_interval
from hwad.report.family import ALPHA, Family
from hwad.report.inflation import inflation_of, inflation_sentences
from hwad.report.panels import Gain, Panels, averaging_sentence, gains, panels_of
from hwad.report.result import Result
from hwad.report.words import family_title, incomparable_sentence
from hwad.stats.privacy import FEWEST_PEOPLE
from hwad.stats.resampled import defined_mean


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
