"""Who made an archive, and with what: its citation, its bag's labels and its pinned versions."""

import re
import sys
from collections.abc import Iterable, Mapping
from importlib import metadata
from itertools import takewhile
from typing import Any

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from uwchan import __version__

_BAG_LABELS = {
    "title": "External-Description",
    "creator": "Contact-Name",
    "institution": "Source-Organization",
}


def bag_info(credit: Mapping[str, str]) -> dict[str, str]:
    info = {label: credit[key] for key, label in _BAG_LABELS.items() if key in credit}
    return info | {"Bag-Software-Agent": f"uwchan {__version__}"}


def citation(credit: Mapping[str, str]) -> dict[str, Any]:
    """In the Citation File Format, 1.2.0."""
    affiliation = {"affiliation": credit["institution"]} if "institution" in credit else {}
    people = [_person(name) | affiliation for name in _names(credit.get("creator", ""))]
    return {
        "cff-version": "1.2.0",
        "message": "If you use this study, please cite it as below.",
        "type": "dataset",
        "title": credit["title"],
        "authors": people or [{"name": credit.get("institution", "anonymous")}],
    } | _licence(credit.get("license", ""))


def requirements(own_imports: Iterable[str]) -> str:
    """The installed version of all that uwchan needs, and of the packages that the user's code imports."""
    owners = metadata.packages_distributions()
    waiting = ["uwchan", *(owner for name in own_imports for owner in owners.get(name, []))]
    pinned: dict[str, str] = {}
    while waiting:
        if (name := canonicalize_name(waiting.pop())) not in pinned:
            pinned[name] = metadata.version(name)
            needs = map(Requirement, metadata.requires(name) or [])
            waiting += [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    del pinned["uwchan"]
    python = ".".join(map(str, sys.version_info[:2]))
    lines = [
        f"# With Python {python} and uwchan {__version__}",
        *(f"{name}=={pinned[name]}" for name in sorted(pinned)),
    ]
    return "\n".join(lines) + "\n"


def _names(creator: str) -> list[str]:
    """People are parted by semicolons or `and`, and by commas if each side is a full name."""
    names: list[str] = []
    for part in re.split(r";|&|\band\b", creator):
        pieces = [piece.strip() for piece in part.split(",") if piece.strip()]
        is_inverted = len(pieces) == 2 and any(len(re.findall(r"\b[^\Wa-z]\w", each)) < 2 for each in pieces)
        names += [", ".join(pieces)] if is_inverted else pieces
    return list(dict.fromkeys(names))


def _person(name: str) -> dict[str, str]:
    """From `Ludwig van Beethoven` or `van Beethoven, Ludwig`."""
    family, comma, given = name.partition(", ")
    if not comma:
        words = name.split()
        first = list(takewhile(lambda word: not word.islower(), words[1:-1]))
        count = min(1 + len(first), len(words) - 1)
        given, family = " ".join(words[:count]), " ".join(words[count:])
    return {"family-names": family} | ({"given-names": given} if given else {})


def _licence(text: str) -> dict[str, str]:
    """The format takes one SPDX identifier or a link. Any other wording stands in the README alone."""
    if re.fullmatch(r"https?://\S+", text):
        return {"license-url": text}
    try:
        identifier = canonicalize_license_expression("-".join(text.split()))
    except InvalidLicenseExpression:
        return {}
    return {} if identifier.startswith("LicenseRef-") else {"license": identifier}
