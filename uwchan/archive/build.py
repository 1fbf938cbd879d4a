"""Gathering a study's channels, with all that made them, into an archive."""

import json
import os
import tempfile
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

import jinja2
from ruamel.yaml import YAML

from uwchan.archive.bag import Content, write_bag
from uwchan.channel.storage import FORMAT_VERSION, open_channel
from uwchan.channel.summary import link_table
from uwchan.core.errors import InputError
from uwchan.core.files import write_csv
from uwchan.core.fingerprints import file_digest, fingerprint, tool_versions
from uwchan.core.inputs import read_yaml
from uwchan.study.dependencies import ARRIVALS_FILE
from uwchan.study.folder import Study


def build_archive(study: Study) -> Path:
    """Archive the study's channels as `archives/<name>-<content hash>.zip`, overwriting nothing."""
    study.archives.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=study.archives, prefix=".partial-") as scratch:
        draft = Path(scratch, "bag.zip")
        write_bag(draft, study.settings.name, _payload(study, Path(scratch)), _bag_info(study.credit))
        digest = file_digest(draft)
        archive = study.archives / f"{study.settings.name}-{digest[:12]}.zip"
        if not archive.exists():
            draft.rename(archive)
        elif file_digest(archive) != digest:
            raise InputError(
                f"{archive} has changed since it was written, and is left as it is; "
                "`uwchan verify` says how. Move it away and run again"
            )
    return archive


def _payload(study: Study, scratch: Path) -> dict[str, Content]:
    payload: dict[str, Content] = {}
    links: dict[str, list[dict[str, Any]]] = {}
    for name in study.scenarios:
        payload[f"channels/{name}.nc"] = study.channel_file(name)
        payload |= _scenario_files(study, name)
        links[name] = link_table(open_channel(study.channel_file(name)))
        folder = study.arrivals_folder(name)
        for file in folder.rglob("[!.]*"):
            if file.is_file() and file.name != ARRIVALS_FILE:  # The channel file holds that table too.
                payload[f"arrivals/{name}/{file.relative_to(folder).as_posix()}"] = file
    rows = [{"scenario": name} | link for name in links for link in links[name]]
    write_csv(scratch / "catalogue.csv", rows, dict.fromkeys(column for row in rows for column in row))
    credit = study.titled_credit
    readme = jinja2.Template(Path(__file__).with_name("README.md.j2").read_text("utf-8"), trim_blocks=True)
    titles = {name: study.scenario(name).title for name in links}
    return payload | {
        "catalogue.csv": scratch / "catalogue.csv",
        "versions.json": json.dumps({"format_version": FORMAT_VERSION} | tool_versions(), indent=2).encode(),
        "CITATION.cff": _yaml(_citation(credit)),
        "README.md": readme.render(credit=credit, links=links, titles=titles).encode(),
    }


def _scenario_files(study: Study, name: str) -> dict[str, Content]:
    """A scenario and the files that it names. Those from elsewhere move in beside it, and grids are cut."""
    path = study.scenario_files[name]
    places: dict[Path, str] = {}
    for file in study.named_files(name):
        if file.is_relative_to(path.parent) and ".." not in file.relative_to(path.parent).parts:
            places[file] = file.relative_to(path.parent).as_posix()
        else:
            # A .env finds its companions by name in its own folder, so files that share a folder still do.
            neighbours = [other for other in study.named_files(name) if other.parent == file.parent]
            places[file] = f"files/{fingerprint(neighbours)[:8]}/{file.name}"
    typed = read_yaml(path)
    cut, tables = study.scenario(name).without_grids()
    portable = _renamed(_with_water(typed, cut), path.parent, places)
    files: dict[str, Content] = {f"scenarios/{place}": file for file, place in places.items()}
    files |= {f"scenarios/{place}": text.encode() for place, text in tables.items()}
    return files | {f"scenarios/{name}.yaml": path if portable == typed else _yaml(portable)}


def _with_water(typed: dict[str, Any], keys: Mapping[str, Any]) -> dict[str, Any]:
    """`typed` with new values for these keys of its water, in whatever letter case it has them."""
    return {
        block: {key: keys.get(key.strip().lower(), value) for key, value in content.items()}
        if block.strip().lower() == "water" and content
        else content
        for block, content in typed.items()
    }


def _renamed(value: Any, folder: Path, places: Mapping[Path, str]) -> Any:
    if isinstance(value, dict):
        return {key: _renamed(item, folder, places) for key, item in value.items()}
    if isinstance(value, str):
        return places.get(folder / os.path.expanduser(value), value)  # noqa: PTH111 (Path's raises on "~5 km")
    return value


def _bag_info(credit: Mapping[str, str]) -> dict[str, str]:
    labels = {
        "title": "External-Description",
        "creator": "Contact-Name",
        "institution": "Source-Organization",
    }
    info = {label: credit[key] for key, label in labels.items() if key in credit}
    return info | {"Bag-Software-Agent": f"uwchan {tool_versions()['uwchan']}"}


def _citation(credit: Mapping[str, str]) -> dict[str, Any]:
    names = [credit[key] for key in ("creator", "institution") if key in credit] or ["anonymous"]
    citation = {
        "cff-version": "1.2.0",
        "message": "If you use these channels, please cite them as below.",
        "type": "dataset",
        "title": credit["title"],
        "authors": [{"name": name} for name in dict.fromkeys(names)],
    }
    # The `license` key takes only SPDX identifiers, and the user's may be any text.
    return citation | ({"abstract": f"Licence: {credit['license']}"} if "license" in credit else {})


def _yaml(content: Mapping[str, Any]) -> bytes:
    text = BytesIO()
    YAML().dump(content, text)
    return text.getvalue()
