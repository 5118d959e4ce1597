"""The methods paragraph and the TRIPOD+AI checklist, for the leading result."""

from collections.abc import Iterator

from hwad.errors import listed
from hwad.report.blocks import Block, Heading, Items, Table
from hwad.report.cells import with_interval
from hwad.report.comparison import Comparison
from hwad.report.methods import methods, paragraphs
from hwad.report.references import cited_in
from hwad.report.result import Result

# Item numbers of TRIPOD+AI (Collins et al., BMJ 2024), with the topics in our own words.
TOPICS = {
    "1": "Title names the model, population and outcome",
    "2": "Abstract",
    "3a-c": "Clinical context, intended users, known inequalities",
    "4": "Aims: development, evaluation or both",
    "5a-b": "Where and when the data were collected",
    "6a-c": "Setting, eligibility and treatments",
    "7": "Cleaning and quality checks",
    "8a-c": "How the outcome was defined and assessed",
    "9a-c": "How predictors were chosen and measured",
    "10": "Why the sample is large enough",
    "11": "Missing data",
    "12a": "How the data were divided",
    "12b": "How predictors were transformed",
    "12c": "Model type, tuning and internal validation",
    "12d": "Differences between centres",
    "12e": "Performance measures",
    "12f": "Updating after evaluation",
    "12g": "How predictions were computed for evaluation",
    "13": "Class imbalance",
    "14": "Fairness",
    "15": "Model output and thresholds",
    "16": "Differences between training and evaluation data",
    "17": "Ethical approval and consent",
    "18a-e": "Funding, conflicts, protocol, registration, data access",
    "18f": "Code access",
    "19": "Patient and public involvement",
    "20a-c": "Participant flow and characteristics",
    "21": "Participants and events in each analysis",
    "22": "The full model, for others to use",
    "23a-b": "Performance with intervals, by subgroup and centre",
    "24": "Results of updating",
    "25": "Interpretation",
    "26": "Limitations",
    "27a-c": "Use in practice, and next steps",
}
# Items that the run answers in full. The others also need reasons or counts that only the author has.
COMPLETE = {"12a", "12b", "12f", "13", "24"}


def blocks(comparison: Comparison) -> Iterator[Block]:
    result = comparison.featured(1)[0]
    if len(comparison.configurations) > 1:
        yield f"These are the methods of {result.in_prose}. methods.txt has those of every model."
    yield from (texts := paragraphs(result))
    yield Heading("References")
    yield Items(cited_in(" ".join(texts)))
    known = _known(result)
    rows = (
        {"Item": item, "Topic": topic, "What the run knows": known.get(item, "")}
        | {"Status": "filled in" if item in COMPLETE else "author to complete" if item in known else "for the author"}
        for item, topic in TOPICS.items()
    )
    yield Table(
        "tripod_ai",
        "TRIPOD+AI checklist (Collins et al., BMJ 2024), with what this run can fill in.",
        rows,
        shown=len(TOPICS),
        detail=True,
    )


def _known(result: Result) -> dict[str, str]:
    parts, configuration, external = methods(result), result.configuration, result.is_external
    data, metric = configuration.data, result.scoring
    findings = [each for each in configuration.findings if each["severity"] != "note"]
    subgroups = [name.removeprefix("subgroup_") for name in result.participants if name.startswith("subgroup_")]
    by_subgroup = f"Performance is reported by {listed(subgroups)}." if subgroups else "No subgroups were analysed."
    kind, sources = "Development, with internal validation.", "Training and evaluation rows came from one table."
    if external:
        kind, sources = "Evaluation of a saved model on another cohort.", "See the table of shift between cohorts."
    elif result.evaluation == "external":
        kind, sources = "Development, with external validation.", "The evaluation rows came from a second table."
    known = {
        "4": kind,
        "5a-b": f"The table '{data['label']}'{', which is synthetic' * data['synthetic']}.",
        "7": " ".join(
            [
                *configuration.notes,
                *(each["summary"] for each in findings),
                "" if findings else "The audit raised no warning.",
            ]
        ).strip(),
        "9a-c": f"{data['predictors']} candidate predictors. {parts['selection']}",
        "11": (f"{data['missing_share']:.1%} of the predictor cells were missing. {parts['preprocessing']}"),
        "12a": parts["validation"],
        "12b": parts["preprocessing"],
        "12c": f"{parts['model']} {parts.get('calibration', '')}",
        "12d": "Performance is reported by site." if "site" in subgroups else "No site was named.",
        "12f": "The model was not updated.",
        "14": by_subgroup,
        "16": sources,
        "18f": f"{parts['software']} The command is under Provenance.",
        "20a-c": "See the section on the participants.",
        "21": f"{parts['data']} A split scored about {result.folds['n_test'].mean():.0f} rows.",
        "22": "The command fit saves the model with its card.",
        "23a-b": (
            f"{result.metric(metric).label} "
            f"{with_interval(result.mean(metric), *result.interval(metric), result.digits)}. "
            f"{by_subgroup}"
        ),
        "24": "The model was not updated.",
        "26": " ".join([parts.get("warning", ""), *(each["summary"] for each in findings)]).strip()
        or "The audit raised no warning.",
    }
    return known | result.outcome.report.checklist(result, parts)
