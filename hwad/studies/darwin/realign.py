"""Reconstructs participants in a table whose absent recordings were dropped and padded with copies.

In such a table each task lists a class's people in order but skips some, so later rows hold other people's
blocks. Each task is placed back against what the other tasks say about each person. docs/darwin-integrity.md
gives the evidence and the limits.
"""

from dataclasses import dataclass, replace

import numpy as np

from hwad.data.dataset import Dataset
from hwad.data.people.copies import identical_rows
from hwad.data.scores import normal_scores
from hwad.errors import HwadError

SWEEPS = 8
# Tasks this far apart weigh about a third of the way from neighbours to distant ones.
NEARNESS = 3.0
MAX_ROWS = 5000


@dataclass
class Placement:
    """People x tasks: the row whose block belongs there (-1 if the task is absent), and how sure that is."""

    source: np.ndarray
    confidence: np.ndarray


def place(blocks: np.ndarray) -> Placement:
    """`blocks` is one class's rows x tasks x features."""
    size, tasks, _ = blocks.shape
    originals = [np.sort(np.unique(identical_rows(blocks[:, task]), return_index=True)[1]) for task in range(tasks)]
    # An empty block is a recorded absence, not a copy.
    originals = [
        np.union1d(rows, np.flatnonzero(np.isnan(blocks[:, task]).all(axis=1))) for task, rows in enumerate(originals)
    ]
    scores = [normal_scores(blocks[rows, task]) for task, rows in enumerate(originals)]
    people = [np.arange(len(rows)) for rows in originals]
    confidence = np.ones((size, tasks))
    placed, present, trusted = np.zeros(blocks.shape), np.zeros((size, tasks)), np.zeros(tasks)

    def put(task: int) -> None:
        placed[:, task], present[:, task], trusted[task] = 0, 0, 1
        placed[people[task], task], present[people[task], task] = scores[task], 1

    # The fullest tasks are the least shifted. They anchor the rest, which join one at a time.
    order = sorted(range(tasks), key=lambda task: -len(originals[task]))
    for task in order:
        if task == order[0] or len(originals[task]) == size:
            put(task)
    for sweep in range(SWEEPS):
        moved = False
        for task in order:
            if len(originals[task]) == size or (sweep == 0 and task == order[0]):
                continue
            distance = np.abs(np.arange(tasks) - task)
            weights = (0.5 + np.exp(-(distance - 1) / NEARNESS)) * trusted * (distance > 0)
            seen = present * weights
            profile = np.einsum("pt,ptf->pf", seen, placed) / (seen.sum(axis=1, keepdims=True) + 1)
            near = np.exp(-distance / 1.5) * trusted * (distance > 0)
            absent = (((1 - present) @ near) + 0.3 * (1 - len(scores[task]) / size)) / (near.sum() + 0.3)
            gap = np.log(absent / (1 - absent)).clip(-5, 2)
            evidence = _evidence(scores[task], profile, people[task] if trusted[task] else None)
            found, confidence[:, task] = _best_path(evidence, gap)
            moved |= not trusted[task] or not np.array_equal(found, people[task])
            people[task] = found
            put(task)
        if not moved:
            break
    source = np.full((size, tasks), -1)
    for task, rows in enumerate(originals):
        source[people[task], task] = rows
    return Placement(source, confidence)


def _evidence(scores: np.ndarray, profile: np.ndarray, people: np.ndarray | None) -> np.ndarray:
    """Blocks x people: the log-likelihood of each block under each person's profile."""
    if people is None:
        predicted, residuals = 0.8 * profile, 0.8 * scores
    else:
        own = profile[people]
        slope = ((own * scores).sum(axis=0) / ((own * own).sum(axis=0) + 1)).clip(0, None)
        predicted = slope * profile
        residuals = scores - predicted[people]
    covariance = residuals.T @ residuals / len(residuals)
    covariance = 0.8 * covariance + 0.2 * np.diag(np.diag(covariance)) + 1e-3 * np.eye(len(covariance))
    whiten = np.linalg.inv(np.linalg.cholesky(covariance)).T
    blocks, persons = scores @ whiten, predicted @ whiten
    distance = (blocks**2).sum(axis=1)[:, None] - 2 * blocks @ persons.T + (persons**2).sum(axis=1)
    # Student's t, so that one odd recording cannot pull its neighbours out of place.
    freedom = 20
    return -(freedom + len(covariance)) / 2 * np.log1p(distance.clip(0) / freedom)


def _best_path(evidence: np.ndarray, gap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order-keeping placement with the highest score, and each person's posterior for what it gives them."""
    blocks, size = evidence.shape
    # Block b goes to person b + shift, and shifts never fall. Each path takes the same total of `gap` less its own.
    people = np.arange(blocks)[:, None] + np.arange(size - blocks + 1)
    score = np.take_along_axis(evidence, people, axis=1) - gap[people]
    best, forward, backward = score.copy(), score.copy(), np.zeros_like(score)
    for block in range(1, blocks):
        best[block] += np.maximum.accumulate(best[block - 1])
        forward[block] += np.logaddexp.accumulate(forward[block - 1])
        backward[-block - 1] = np.logaddexp.accumulate((backward[-block] + score[-block])[::-1])[::-1]
    shifts, limit = np.empty(blocks, dtype=int), score.shape[1]
    for block in reversed(range(blocks)):
        shifts[block] = best[block, :limit].argmax()
        limit = shifts[block] + 1
    posterior = np.exp(forward + backward - np.logaddexp.reduce(forward[-1]))
    confidence = 1 - np.bincount(people.ravel(), posterior.ravel(), minlength=size)
    found = np.arange(blocks) + shifts
    confidence[found] = posterior[np.arange(blocks), shifts]
    return found, confidence.clip(0, 1)


def task_blocks(dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Rows x tasks x features, and the table column of each task and feature."""
    columns = np.array([dataset.X.columns.get_indexer(names) for names in dataset.feature_groups.values()])
    return dataset.rows.X[:, columns], columns


def realigned(dataset: Dataset) -> Dataset:
    """A copy in which absent tasks are missing. Its covariates hold each block's source row and confidence."""
    if len(dataset.y) > MAX_ROWS:
        raise HwadError(f"Realignment takes at most {MAX_ROWS:,} rows. Use the table as it is.")
    blocks, columns = task_blocks(dataset)
    source, confidence = np.empty(blocks.shape[:2], dtype=int), np.empty(blocks.shape[:2])
    for code in range(len(dataset.classes)):
        rows = np.flatnonzero(dataset.y == code)
        placement = place(blocks[rows])
        source[rows] = np.where(placement.source < 0, -1, rows[placement.source])
        confidence[rows] = placement.confidence
    if (source >= 0).all():
        return dataset
    moved = np.where(source[:, :, None] < 0, np.nan, blocks[source, np.arange(blocks.shape[1])])
    X = dataset.X.copy()
    X.iloc[:, columns.ravel()] = moved.reshape(len(X), -1)
    covariates = {}
    for task, name in enumerate(dataset.feature_groups):
        covariates[f"source_row_{name}"] = np.where(source[:, task] < 0, np.nan, source[:, task] + 1)
        covariates[f"confidence_{name}"] = confidence[:, task].round(4)
    # Other IDs, because these rows are other people than the published rows and must never be paired with them.
    ids = np.array([f"realigned_{number + 1}" for number in range(len(X))], dtype=object)
    return replace(dataset, X=X, ids=ids, covariates=covariates)
