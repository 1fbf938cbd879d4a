"""A study's channels for a notebook: the workflow's own files, made afresh if they are not up to date."""

from pathlib import Path

from uwchan import jobs
from uwchan.core.progress import progress
from uwchan.study.dependencies import CHANNEL_FILE, Dependencies
from uwchan.study.folder import Study
from uwchan.study.products import Product


def study_around(*places: Path) -> Study | None:
    """The nearest study that holds the first of `places` that lies in one."""
    folders = (folder for place in places for folder in (place.absolute(), *place.absolute().parents))
    return next((Study(folder) for folder in folders if (folder / "data/config.yaml").is_file()), None)


def current_channels(study: Study, scenarios: list[str], threads: int) -> dict[str, Path]:
    """What is made here, the next run of Snakemake finds done."""
    for name in scenarios:
        study.named_files(name)
    depends = Dependencies(study)
    missing = list(dict.fromkeys(each for name in scenarios for each in _missing(depends.cut(name))))
    with progress("Building channels", len(missing)) as advance:
        for product in missing:
            jobs.run(depends, product.key, *product.job, threads=threads)
            advance(1)
    return {name: depends.cut(name).folder / CHANNEL_FILE for name in scenarios}


def _missing(product: Product) -> list[Product]:
    """In the order in which they can be made."""
    return (
        []
        if product.is_current()
        else [*(each for need in product.needs for each in _missing(need)), product]
    )
