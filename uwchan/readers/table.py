"""A table of measurements in a text file, whose columns are asked for by quantity."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from uwchan.core.errors import InputError, about, suggest
from uwchan.readers.cells import SPACES, decimal_mark, is_number, split, to_number
from uwchan.readers.headings import Heading, Quantity, Unit, read_heading
from uwchan.readers.profiles import Floats, Mask
from uwchan.readers.text_layout import SAMPLE_LINES, find_layout, is_comment, read_lines

Columns = Mapping[str, int | str]

SEA_BIRD_FLAG = -9.99e-29
SEA_BIRD_CELL = 11
# What loggers write for "no reading".
NINES = (
    99,
    99.9,
    99.99,
    99.999,
    999,
    999.9,
    999.99,
    999.999,
    9999,
    9999.9,
    9999.99,
    99999,
    999999,
    32767,
    32768,
)
# Doubtful, bad and missing, in the schemes of Argo, WOCE and QARTOD alike.
BAD_QUALITY = (3, 4, 9)
QUALITY_SUFFIXES = ("_qc", "_flag", "_flag_w")
_OTHER_DEPTH_UNIT = re.compile(r"\b(feet|fathoms?|ft(?!\.? +[a-z]))\b", re.IGNORECASE)
_SEA_PRESSURE = re.compile(r"sea[ _]?pres|ctdprs|^pr[ds]?[me]\b", re.IGNORECASE)


def varies(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    return bool((known != known[:1]).any())


class Table:
    """`columns` maps a quantity with its unit, such as depth_ft, to a column's number or heading."""

    def __init__(self, path: Path, kind: Mapping[str, Quantity], columns: Columns) -> None:
        lines = read_lines(path)
        self._kind = kind
        self._layout = find_layout(lines, kind)
        self.headings = self._layout.headings
        self.width = self._layout.width
        self.preamble = "\n".join(lines[: self._layout.first_row])
        self._rows = self._data_rows(lines)
        self._sample = [
            cell for line in list(self._rows.values())[:SAMPLE_LINES] for cell in self._cells(line)
        ]
        self._numbers: dict[int, Floats] = {}
        self._read = [read_heading(text, kind) for text in self.headings]
        with about("columns"):
            self.named = dict(self._named_column(key, column) for key, column in columns.items())

    def find(self, quantity: str) -> Floats | None:
        """A quantity's values in the standard unit, with NaN for no reading. None if it is absent."""
        if quantity in self.named:
            return self._converted(*self.named[quantity])
        taken = [index for index, _ in self.named.values()]
        found = [
            (heading, index)
            for index, heading in enumerate(self._read)
            if heading and heading.quantity == quantity and index not in taken
        ]
        # A column of zeros or blanks is a sensor that was not fitted.
        filled = [(heading, index) for heading, index in found if np.nan_to_num(self.numbers(index)).any()]
        if not filled and quantity in ("salinity", "temperature"):
            filled = [(heading, index) for heading, index in found if (self.numbers(index) == 0).any()]
        if not filled:
            return None
        least = min(heading.doubt for heading, _ in filled)
        equals = [(heading, index) for heading, index in filled if heading.doubt == least]
        if quantity == "depth":
            # A depth that never changes is the station's, or the transducer's.
            equals = [(heading, index) for heading, index in equals if varies(self.numbers(index))] or equals
        return self._one_of(quantity, equals)

    def states_unit(self, quantity: str) -> bool:
        return quantity in self.named or any(h and h.quantity == quantity and h.unit for h in self._read)

    def says_sea_pressure(self) -> bool:
        """Whether the file's pressure is known to leave out the atmosphere's."""
        return self._layout.declared or any(map(_SEA_PRESSURE.search, self.headings))

    def lacks(self, what: str, example: str) -> InputError:
        """The error for a table in which `what` cannot be found."""
        seen = (
            f"no heading among {self.headings!r:.300} is"
            if self.headings
            else "it has no header to say which is"
        )
        return InputError(
            f"{seen} {what}; name the columns, counting from 1, as in {{file: ..., columns: {{{example}}}}}"
        )

    def numbers(self, index: int) -> Floats:
        """A column as it is written, with NaN for blanks and bad-value flags."""
        if index not in self._numbers:
            cells = [
                row[index] if index < len(row := self._cells(line)) else "" for line in self._rows.values()
            ]
            self._numbers[index] = _unflagged(self._parsed(cells, index))
        return self._numbers[index]

    def _one_of(self, quantity: str, equals: list[tuple[Heading, int]]) -> Floats:
        heading, index = equals[0]
        if heading.strange_unit:
            unit = next(iter(self._kind[quantity].units))
            raise self.lacks(
                f"{quantity} in a known unit".replace("_", " "), f"{quantity}_{unit}: {index + 1}"
            )
        if quantity == "depth" and not heading.unit and (named := _OTHER_DEPTH_UNIT.search(self.preamble)):
            raise InputError(
                f"the depth has no unit and the text above it says {named[0]!r}, which is ambiguous; "
                "put the unit in its heading, as in Depth (ft)"
            )
        values = self._converted(index, heading.unit)
        for rival, other in [] if self._layout.declared else equals[1:]:
            spread = np.nanmax(values) - np.nanmin(values)
            if (np.abs(self._converted(other, rival.unit) - values) > 0.05 * spread + 0.1).any():
                raise InputError(
                    f"both {self.headings[index]!r} and {self.headings[other]!r} could be the "
                    f"{quantity.replace('_', ' ')}; choose one, as in "
                    f"{{file: ..., columns: {{{quantity}: {index + 1}}}}}"
                )
        return values

    def _converted(self, index: int, unit: Unit | None) -> Floats:
        scale, offset = unit or Unit()
        return np.where(self._rejected(index), np.nan, self.numbers(index) * scale + offset)

    def _rejected(self, index: int) -> Mask:
        """The rows that Sea-Bird's flag column, or this column's own quality column, marks as bad."""
        names = [re.split(r"[\s:(\[]", text.lower())[0] for text in self.headings]
        bad = np.zeros(len(self._rows), bool)
        if "flag" in names and self._layout.declared:
            bad |= np.isnan(self.numbers(names.index("flag")))
        for quality in {name + end for name in names[index : index + 1] for end in QUALITY_SUFFIXES}:
            if quality in names:
                bad |= np.isin(self.numbers(names.index(quality)), BAD_QUALITY)
        return bad

    def _named_column(self, key: str, column: int | str) -> tuple[str, tuple[int, Unit | None]]:
        heading = read_heading(key, self._kind)
        if heading is None or heading.strange_unit or not _is_plain(key, heading):
            keys = [f"{name}_{next(iter(quantity.units))}" for name, quantity in self._kind.items()]
            raise InputError(f"{key!r} is not a quantity and unit of this table; {suggest(key, keys)}")
        index = self._index(column)
        stated = self._read[index] if index < len(self._read) else None
        if stated and stated.quantity == heading.quantity and heading.unit in (None, Unit()):
            # `depth_m: 2` picks a column; it does not deny a heading that says feet.
            return heading.quantity, (index, stated.unit or heading.unit)
        return heading.quantity, (index, heading.unit)

    def _index(self, column: int | str) -> int:
        wanted = str(column).strip().lower()
        if wanted.lstrip("-").isdecimal():
            if not 1 <= int(wanted) <= self.width:
                raise InputError(f"there is no column {column}; count from 1 to {self.width}")
            return int(wanted) - 1
        whole = [text.lower() for text in self.headings]
        for names in (whole, [re.split(r"\s*[:(\[;]", text)[0] for text in whole]):
            if wanted in names:
                return names.index(wanted)
        fix = (
            suggest(column, self.headings) if self.headings else "the file has no header, so give its number"
        )
        raise InputError(f"there is no column {column!r}; {fix}")

    def _cells(self, line: str) -> list[str]:
        cells = split(line, self._layout.delimiter)
        if self._layout.declared and len(cells) < self.width and len(line) == self.width * SEA_BIRD_CELL:
            # Wide values in Sea-Bird's fixed columns touch their neighbours.
            return [line[at : at + SEA_BIRD_CELL].strip() for at in range(0, len(line), SEA_BIRD_CELL)]
        return cells

    def _data_rows(self, lines: list[str]) -> dict[int, str]:
        """Rows by line number, without comments, repeated headings and whatever follows the table."""
        rows = {}
        for number, line in enumerate(lines[self._layout.first_row :], self._layout.first_row + 1):
            cells = self._cells(line)
            # In spaced text there is no telling which cell of a short row is the missing one.
            short = len(cells) < (self.width if self._layout.delimiter == SPACES else 2)
            if not short and not is_comment(line) and any(map(is_number, cells)):
                rows[number] = line
                if self.headings and len(cells) > self.width and is_number(cells[self.width]):
                    raise InputError(
                        f"line {number} has {len(cells)} values under {self.width} headings; give each "
                        "column a heading, and with decimal commas separate the columns by semicolons"
                    )
        while rows and sum(map(is_number, self._cells(rows[last := next(reversed(rows))]))) < 2:
            del rows[last]
        return rows

    def _parsed(self, cells: list[str], index: int) -> Floats:
        mark = decimal_mark(cells[:SAMPLE_LINES]) or decimal_mark(self._sample) or decimal_mark(cells)
        values = np.empty(len(cells))
        for row, (line, cell) in enumerate(zip(self._rows, cells, strict=True)):
            try:
                values[row] = to_number(cell, mark or self._assumed_mark(cell))
            except ValueError as error:
                raise InputError(f"line {line}, column {index + 1}: {error}") from None
        return values

    def _assumed_mark(self, cell: str) -> str:
        if is_number(cell) and ("," in cell or ("." in cell and self._layout.delimiter == ";")):
            raise InputError(
                f"{cell} is ambiguous, since its mark may be decimal or for thousands; "
                "save the file with no thousands separator, or with a different number of decimals"
            )
        return "."


def _is_plain(key: str, heading: Heading) -> bool:
    """Whether a key of `columns` holds no word beyond the quantity and its unit."""
    return heading.doubt in (0, 4) or key.lower().startswith("sea")


def _unflagged(values: Floats) -> Floats:
    """NaN in place of bad-value flags. 999 is a flag only where it is far from the other values."""
    size = np.abs(values)
    flags = np.isclose(values, SEA_BIRD_FLAG, rtol=1e-3, atol=0) | (size > 1e9)
    nines = np.isin(size, NINES)
    others = values[~(flags | nines | np.isnan(values))]
    if others.any():
        outlandish = (size > 5 * np.abs(others).max()) & ((size > 100) | (values < 0))
        nines &= outlandish | (values * np.median(others) < 0)
    elif others.size:
        nines &= False
    return np.where(flags | nines, np.nan, values)
