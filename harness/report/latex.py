"""The results as a LaTeX document in plain ASCII, whose parts can be pasted into a paper."""

import re
import unicodedata
from functools import cache
from string import ascii_letters

from harness.report.methods import methods
from harness.report.table import Entry, Table
from harness.report.view import View

_PREAMBLE = r"""% Run pdflatex twice, so that long tables line up.
\documentclass{article}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\usepackage[T1]{fontenc}
\usepackage[margin=2cm]{geometry}
% To paste any part into a paper, load these three:
\usepackage{array}
\usepackage{booktabs}
\usepackage{longtable}
\begin{document}
\sloppy"""
_LINE, _WIDEST = 112, 34  # characters in a table's row, and in a column before it wraps
_WRAPPING = rf">{{\raggedright\arraybackslash}}p{{{_WIDEST // 2}em}}"
_FLOATING_ROWS = 40  # a longer table breaks across pages
_FLOATS_AT_ONCE = 12  # LaTeX can hold only so many back

_SYMBOLS = {
    **{c: rf"\{c}" for c in "&%$#_{}"},
    **{c: f"{{{c}}}" for c in "[]*"},  # after \\ or \item they would be arguments
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"{\`{}}",
    '"': "''",
    "–": "--",
    "—": "---",
    "−": "$-$",
    "×": r"$\times$",
    "±": r"$\pm$",
    "€": r"\texteuro{}",
    **{c: rf"{{\{name}}}" for c, name in zip("ßøØłŁ", ["ss", "o", "O", "l", "L"], strict=True)},
    **{c: rf"{{\{name}}}" for c, name in zip("æÆœŒ", ["ae", "AE", "oe", "OE"], strict=True)},
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_GREEK = re.compile(r"GREEK SMALL LETTER (?!OMICRON)([A-Z]+)")
_GREEK_LETTERS = range(0x3B1, 0x3CA)


def document(view: View, tables: list[Table]) -> str:
    statements = (rf"\item[{t}] {escape(text)}" for t, text in view.verdict.statements.items())
    lines = [_PREAMBLE, rf"\section*{{{escape(view.title)}}}", escape(view.subject)]
    lines += [r"\begin{description}", *statements, r"\end{description}", ""]
    lines += [r"\paragraph{Methods.}", escape(methods(view)), ""]
    if view.credits:
        lines += [r"\paragraph{Data.}", escape("; ".join(view.credits)) + ".", ""]
    parts = [part for table in tables for part in table.split(_LINE, _WIDEST, _width)]
    for at, part in enumerate(parts, start=1):
        lines += [*_table(part), r"\clearpage" if at % _FLOATS_AT_ONCE == 0 else ""]
    return "\n".join([*lines, r"\end{document}", ""])


def escape(text: str) -> str:
    """A long name gets places to break, and hyphens do not merge into dashes."""
    pieces = re.split(r"(\S{28})(?=\S)", unicodedata.normalize("NFC", text))
    pieces = [part for piece in pieces for part in re.split(r"(?<=-)(?=-)", piece) if part]
    return r"\allowbreak{}".join("".join(map(_character, piece)) for piece in pieces)


def _width(text: str) -> int:
    return len(text) + 8 * escape(text).count("{[}U+")


@cache
def _character(character: str) -> str:
    if character in _SYMBOLS or character.isascii():
        return _SYMBOLS.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    if parts[0] in ascii_letters and parts[1:] in _ACCENTS:
        return rf"\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    if ord(character) in _GREEK_LETTERS and (
        greek := _GREEK.fullmatch(unicodedata.name(character))
    ):
        return rf"$\{greek[1].lower().replace('lamda', 'lambda')}$"
    return f"{{[}}U+{ord(character):04X}{{]}}"  # pdflatex has no glyph for it


def _table(table: Table) -> list[str]:
    columns = "".join(
        _WRAPPING if width > _WIDEST else "r" if numeric else "l"
        for width, numeric in zip(table.widths(_width), table.numeric, strict=True)
    )
    header, *rows = (
        " & ".join(map(_entry, row)) + r" \\" for row in ([*map(Entry, table.header)], *table.rows)
    )
    caption = rf"\caption{{{escape(f'{table.title}. {table.note}'.strip())}}}"
    head = [r"\toprule", header, r"\midrule"]
    lines = sum(max(len(entry.text) for entry in row) // _WIDEST + 1 for row in table.rows)
    if lines <= _FLOATING_ROWS:
        return [
            *(r"\begin{table}[htbp]", r"\centering\footnotesize", caption, r"\smallskip"),
            *(rf"\begin{{tabular}}{{{columns}}}", *head, *rows, r"\bottomrule"),
            *(r"\end{tabular}", r"\end{table}"),
        ]
    return [
        *(r"\clearpage", r"{\footnotesize", rf"\begin{{longtable}}{{{columns}}}", caption + r" \\"),
        *(*head, r"\endfirsthead", *head, r"\endhead", r"\bottomrule", r"\endfoot", *rows),
        r"\end{longtable}}",
    ]


def _entry(entry: Entry) -> str:
    return rf"\textbf{{{escape(entry.text)}}}" if entry.tone == "best" else escape(entry.text)
