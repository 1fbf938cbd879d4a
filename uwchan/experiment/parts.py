"""The file in which a batch hands its tallies on."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from uwchan.core.errors import InputError
from uwchan.core.files import atomic
from uwchan.experiment.tally import Outcome, Tally


def write_part(path: Path, key: str, tallies: list[Tally]) -> None:
    header = json.dumps({"key": key, "tallies": [[asdict(each.outcome), each.converged] for each in tallies]})
    arrays: dict[str, Any] = {str(index): tally.sums for index, tally in enumerate(tallies)}
    with atomic(path) as draft, draft.open("wb") as file:
        np.savez(file, header=np.frombuffer(header.encode(), np.uint8), **arrays)


def read_part(path: Path, key: str) -> list[Tally]:
    with np.load(path) as arrays:
        header = json.loads(arrays["header"].tobytes())
        if header["key"] != key:
            raise InputError(f"{path}: the experiment has changed since this batch ran; run it again")
        return [
            Tally(Outcome(**outcome), arrays[str(index)], converged)
            for index, (outcome, converged) in enumerate(header["tallies"])
        ]
