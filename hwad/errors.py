"""The error that users see, and the wording of messages."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import SupportsIndex


class HwadError(ValueError):
    """Bad input. The message names the cause and the remedy."""


def nearest(word: str, options: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_folded = {option.casefold(): option for option in options}
    matches = get_close_matches(word.casefold(), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def intended(word: str, options: Iterable[str]) -> str | None:
    """The option that the word misspells or cuts short. Unlike `nearest`, it takes no other word for a typo."""
    options, word = list(options), word.casefold()
    if match := nearest(word, options, 0.8):
        return match
    # In a short name, one slip already falls below that cutoff.
    matches = [each for each in options if _is_slip(word, each.casefold()) or each.casefold().startswith(word)]
    return matches[0] if len(matches) == 1 and len(word) >= 3 else None


def _is_slip(word: str, name: str) -> bool:
    """One wrong letter, or letters in the wrong order."""
    if len(word) != len(name):
        return False
    return sum(a != b for a, b in zip(word, name, strict=True)) == 1 or sorted(word) == sorted(name)


def listed(names: Iterable[object], most: int = 8) -> str:
    shown = [str(name) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def counted(count: SupportsIndex, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def unconverged_sentence(fits: int, where: str) -> str:
    return f"{counted(fits, 'fit')} did not converge ({where}). A higher limit on the iterations may change the scores."


def suggestion(word: str, options: Iterable[str]) -> str:
    options = list(options)
    match = nearest(word, options)
    return f"Did you mean '{match}'?" if match else f"Choose from: {listed(options, 16)}."
