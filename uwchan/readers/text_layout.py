"""Finding the headings and the rows in a text file, under whatever an instrument wrote above them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from uwchan.core.errors import InputError
from uwchan.core.limits import MAX_LINE_LENGTH, MAX_TABLE_BYTES
from uwchan.readers.cells import SPACES, best_delimiter, is_number, is_text, split
from uwchan.readers.headings import Quantity, names_unit, read_heading

SAMPLE_LINES = 200
# How far above the first row its headings may stand.
HEADING_REACH = 12

_TYPOGRAPHY = str.maketrans({"−": "-", "’": "'", "\u200b": ""})
# A spreadsheet cell that holds a line break, as a heading over its unit often does.
_BROKEN_CELL = re.compile(r'(?<![^,;\t\n])"([^"\n,;\t][^"\n]*)\n([^"\n]*"(?=[,;\t\n]))')
_COMMENT = re.compile(r"\s*\"?([#%*!]|//)")
_DECORATION = re.compile(r"^\s*([#%*!]|//)*\s*((columns|units)\s*=)?", re.IGNORECASE)
# Sea-Bird's `# name 0 = ...` and Sippican's `Field1 : ...`
_DECLARED = re.compile(r"(?:#\s*name\s+\d+\s*=|field\s*\d+\s*:)\s*(.*\S)", re.IGNORECASE)
_SPACED_HEADING = re.compile(r"[^\s(\[]+(?:\s*[(\[][^)\]]*[)\]])?")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    width: int
    headings: list[str]  # empty if the file has none
    first_row: int
    declared: bool = False  # an instrument listed the headings, its primary sensors first


def read_lines(path: Path) -> list[str]:
    try:
        if (size := path.stat().st_size) > MAX_TABLE_BYTES:
            raise InputError(f"{size:,} bytes is over the limit of {MAX_TABLE_BYTES:,}; export fewer rows")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(error.strerror) from None
    if "\0" in text.rstrip("\0"):
        raise InputError("this is a binary or UTF-16 file; export it as CSV or plain text, in UTF-8")
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.replace("º", "°")).translate(_TYPOGRAPHY)
    if '"' in text:
        text = _BROKEN_CELL.sub(r'"\1 \2', text)
    lines = text.rstrip("\0").split("\n")
    if max(map(len, lines)) > MAX_LINE_LENGTH:
        raise InputError(
            f"a line is over the limit of {MAX_LINE_LENGTH:,} characters; put each reading on its own"
        )
    return lines


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def find_layout(lines: Sequence[str], kind: Mapping[str, Quantity]) -> Layout:
    sample = _sample(lines)
    delimiter = best_delimiter(sample)
    if delimiter is None:
        last = next((line for line in reversed(lines) if line.strip()), "")
        seen = f"it ends with {last!r:.60}" if last else "it is empty"
        raise InputError(
            f"has no rows of two or more numbers ({seen}); "
            "save it as a table of text, such as CSV, with bare numbers under headings that give the units"
        )
    width, numeric = _usual_row(sample, delimiter)
    first = next(i for i, line in enumerate(lines) if _is_row(line, delimiter, width, numeric))
    if declared := [found[1] for line in lines[:first] if (found := _DECLARED.match(line))]:
        return Layout(delimiter, len(declared), declared, first, declared=True)
    worded = [i for i, line in enumerate(lines[: first + HEADING_REACH]) if re.search(r"[^\W\d]", line)]
    above = [i for i in reversed(worded) if i < first][:HEADING_REACH]
    # A title that is made of numbers looks like the first row, so the headings may lie below that too.
    options = [
        (_merit(cells, width, kind), at, cells)
        for at in above + [i for i in worded if i > first]
        for cells in _readings(lines[at], delimiter, width, kind)
    ]
    (known, fits), at, headings = max(options, key=lambda option: option[0], default=((0, False), 0, []))
    if known < 2 and not (fits and [at] == above[:1] and not _is_title(lines[at], width)):
        return Layout(delimiter, width, [], first)
    for below in [i for i in worded if i > at][:1]:
        units = split(_DECORATION.sub(_keep_tabs, lines[below]), delimiter)
        if any(map(names_unit, units)) and not any(map(is_number, set(units) - {"1"})):
            return Layout(delimiter, len(headings), _with_units(headings, units, delimiter), below + 1)
    return Layout(delimiter, len(headings), headings, at + 1)


def _is_title(line: str, width: int) -> bool:
    """Whether a line has more numbers than the table has columns, as a date and a position make."""
    return sum(map(is_number, line.split())) > width


def _keep_tabs(decoration: re.Match[str]) -> str:
    return "\t" * decoration[0].count("\t") if not decoration[0].strip() else ""


def _sample(lines: Sequence[str]) -> list[str]:
    """Lines from all over the file that may be rows."""
    step = max(len(lines) // (10 * SAMPLE_LINES), 1)
    likely = [line for line in lines[::step] if re.search(r"\d\D+\d", line) and not is_comment(line)]
    return likely[-SAMPLE_LINES:]


def _usual_row(sample: Sequence[str], delimiter: str) -> tuple[int, set[int]]:
    """The commonest row's width, and which of its cells are numbers."""
    rows = (split(line, delimiter) for line in sample)
    shapes = [(len(row), tuple(i for i, cell in enumerate(row) if is_number(cell))) for row in rows]
    width, numeric = Counter(shape for shape in reversed(shapes) if len(shape[1]) >= 2).most_common(1)[0][0]
    return width, set(numeric)


def _is_row(line: str, delimiter: str, width: int, numeric: set[int]) -> bool:
    if is_comment(line):
        return False
    row = split(line, delimiter)
    cells = [row[i] for i in numeric if i < len(row)]
    fits = delimiter != SPACES or len(row) == width
    return fits and sum(map(is_number, cells)) >= 2 and not any(map(is_text, cells))


def _readings(line: str, delimiter: str, width: int, kind: Mapping[str, Quantity]) -> list[list[str]]:
    """The ways in which a line might be a row of headings."""
    text = _DECORATION.sub(_keep_tabs, line)
    loose = [re.split(gap, text.strip()) for gap in (r"\s+-\s+", r"\s*\t\s*", r"\s{2,}", r"\s*,\s*")]
    words = _SPACED_HEADING.findall(text)
    loose += [words, _phrases(words, kind)]
    if delimiter == SPACES:
        return [cells for cells in [*loose, split(text, SPACES)] if len(cells) == width]
    return [split(text, delimiter), *(cells for cells in loose if len(cells) == width)]


def _phrases(words: list[str], kind: Mapping[str, Quantity]) -> list[str]:
    """Join the words of `Depth m Sound speed m/s` into headings."""
    phrases: list[str] = []
    for word in words:
        joins = phrases and re.fullmatch(r"(sound|sea|water|bottom|speed of|\w+ in)", phrases[-1].lower())
        is_unit = names_unit(word) and not read_heading(word, kind)
        if joins or (phrases and (is_unit or word.lower() in ("of", "in"))):
            phrases[-1] += f" {word}"
        else:
            phrases.append(word)
    return phrases


def _merit(headings: list[str], width: int, kind: Mapping[str, Quantity]) -> tuple[int, bool]:
    """How many quantities these headings name, up to the two that a table needs, and whether they fit."""
    known = {heading.quantity for text in headings if (heading := read_heading(text, kind))}
    return min(len(known), 2) if len(headings) > 1 else 0, len(headings) == width


def _with_units(headings: list[str], units: list[str], delimiter: str) -> list[str]:
    if delimiter == SPACES and len(units) != len(headings):
        raise InputError(
            f"has {len(headings)} headings over {len(units)} units, so it is unclear which is whose; "
            "write each unit in brackets after its heading"
        )
    units = [unit.strip("()[]") for unit in units] + [""] * len(headings)
    return [f"{name} [{unit}]" if unit else name for name, unit in zip(headings, units, strict=False)]
