"""Splitting a line of a table into cells, and reading the numbers in them."""

import csv
import re
from collections.abc import Iterable, Sequence

from uwchan.core.errors import InputError

SPACES = " "
DELIMITERS = ("\t", ";", "|", SPACES, ",")

_NUMBER = re.compile(r"[-+]?(\d{1,3}([ ,.']\d{3})+([.,]\d*)?|\d+[.,]?\d*|[.,]\d+)([eEdD][-+]?\d+)?")
_NO_VALUE = re.compile(
    r"|[-+]?(nan|inf)|#?n/?a|n\.a\.|n\.?d\.?|null|none|missing|[-–—.*?]+|#\S+[!?]", re.IGNORECASE
)
# 1,500 and 1.500 may each be one and a half, or fifteen hundred.
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def split(line: str, delimiter: str) -> list[str]:
    """A line's cells, without quotes, padding or empty cells at the end."""
    if '"' in line:
        spaced = line.expandtabs().strip() if delimiter == SPACES else line
        cells = next(csv.reader([spaced], delimiter=delimiter, skipinitialspace=True))
    elif delimiter == SPACES:
        return line.partition(" #")[0].split()
    else:
        cells = line.split(delimiter)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) and not cell.endswith(",")


def is_blank(cell: str) -> bool:
    return bool(_NO_VALUE.fullmatch(cell))


def is_text(cell: str) -> bool:
    return not (is_number(cell) or is_blank(cell))


def best_delimiter(lines: Sequence[str]) -> str | None:
    """The delimiter that cuts the most lines into numbers, and leaves the least text."""

    def merit(delimiter: str) -> tuple[int, int]:
        rows = [row for line in lines if sum(map(is_number, row := split(line, delimiter))) >= 2]
        return len(rows), sum(is_number(cell) - is_text(cell) for row in rows for cell in row)

    best = max(DELIMITERS, key=merit)
    return best if merit(best)[0] else None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark in the first of these numbers that can be read in one way only."""
    for cell in cells:
        marks = re.findall("[.,]", cell)
        if marks and is_number(cell) and not _EITHER_WAY.fullmatch(cell):
            return {".": ",", ",": "."}[marks[-1]] if marks.count(marks[-1]) > 1 else marks[-1]
    return None


def to_number(cell: str, mark: str) -> float:
    """The value of a cell, in a column whose decimal mark is known."""
    if cell.replace(mark, "", 1).isdecimal():
        return float(cell.replace(",", "."))
    if is_blank(cell):
        return float("nan")
    if not is_number(cell):
        raise InputError(f"{cell!r:.40} is not a number; correct it or leave the cell empty")
    mark = decimal_mark([cell]) or mark
    return float(re.sub(f"[^-+0-9eEdD{mark}]", "", cell).lower().replace(",", ".").replace("d", "e"))
