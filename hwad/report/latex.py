"""Tables as LaTeX that pdflatex compiles, whatever names they hold. They need the packages booktabs and graphicx."""

import math
import unicodedata
from collections.abc import Iterable, Iterator

from hwad.report.blocks import Table
from hwad.report.cells import Cell

GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
SYMBOLS = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    # After a row's end, these would be read as its options.
    **{char: f"{{{char}}}" for char in "[]*"},
    **{char: f"$\\{name}$" for char, name in zip("αβγδεζηθικλμνξπρστφχψω", GREEK.split(), strict=True)},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "Δ": r"$\Delta$",
    "²": r"$^2$",
    "³": r"$^3$",
    "±": r"$\pm$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
}
# What pdflatex sets without further packages.
KNOWN, KNOWN_ACCENTS = "ßæÆøØœŒłŁ°µ…—“”", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
LAST_LATIN = "\u017f"
# A column with longer text than this is set as paragraphs, of about so many characters a line.
LONGEST_UNWRAPPED, WRAPPED_LINE = 45, 32
LINES_PER_PAGE = 36


def _character(char: str) -> str:
    if char in SYMBOLS:
        return SYMBOLS[char]
    letter, *accents = list(unicodedata.normalize("NFD", char))
    is_latin = char <= LAST_LATIN and letter.isascii() and set(accents) <= set(KNOWN_ACCENTS)
    if char in KNOWN or (is_latin and char.isprintable()):
        return char
    # XeTeX and LuaTeX can set any script. It would stop pdflatex, which shows the character's code instead.
    code = f"(U+{ord(char):04X})"
    return rf"\ifdefined\Umathchar {char}\else {code}\fi{{}}" if char.isprintable() else code


def escaped(text: str) -> str:
    return "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))


def _line(cells: Iterable[object]) -> str:
    return " & ".join(escaped(str(cell)) for cell in cells) + r" \\"


def _row(cells: list[Cell], crowded: bool) -> str:
    if not crowded:
        return _line(cells)
    under = (f"({cell.detail})" if cell.detail else "" for cell in cells)
    return f"{_line(cell.text for cell in cells)}\n{_line(under)}"


def _pages(rows: list[list[Cell]], crowded: bool) -> Iterator[list[list[Cell]]]:
    """A float cannot break, so a long table becomes several."""
    page: list[list[Cell]] = []
    used = 0
    for row in rows:
        longest = max(len(cell.text) for cell in row)
        lines = math.ceil(longest / WRAPPED_LINE) if longest > LONGEST_UNWRAPPED else 1
        lines += 1 if crowded else 0
        if page and used + lines > LINES_PER_PAGE:
            yield page
            page, used = [], 0
        page.append(row)
        used += lines
    yield page


def _alignment(column: Iterable[Cell], numeric: bool) -> str:
    if numeric:
        return "r"
    return r"p{0.45\linewidth}" if max(len(cell.text) for cell in column) > LONGEST_UNWRAPPED else "l"


def latex(table: Table, warning: str = "") -> str:
    """A table that is wider than the page is shrunk to fit."""
    rows, crowded = table.cells(), table.is_crowded()
    layout = "".join(map(_alignment, zip(*rows, strict=True), table.numeric_columns(), strict=True))
    caption = [rf"\caption{{{escaped(f'{table.caption} {warning}')}}}", rf"\label{{tab:{table.name}}}"]
    continued = [r"\addtocounter{table}{-1}", rf"\caption[]{{{escaped(f'Continued. {warning}')}}}"]
    floats = []
    for position, page in enumerate(_pages(rows, crowded)):
        lines = [
            r"\begin{table}",
            r"\centering",
            *(continued if position else caption),
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{layout}}}",
            r"\toprule",
            _line(table.visible.columns),
            r"\midrule",
            *(_row(row, crowded) for row in page),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
        floats.append("\n".join(lines) + "\n")
    return "\\clearpage\n".join(floats)
