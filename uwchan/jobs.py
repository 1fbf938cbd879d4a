"""The workflow's jobs. Each fills in a draft of its product, and imports only what it needs."""

import json
import shutil
from collections.abc import Callable
from dataclasses import asdict
from importlib import import_module
from itertools import chain
from typing import Any

from uwchan.core.errors import InputError
from uwchan.core.fingerprints import watching
from uwchan.core.progress import reported_to
from uwchan.experiment.tasks import TASKS
from uwchan.study.dependencies import ARRIVALS_FILE, CHANNEL_FILE, SHAPE_FILE, Dependencies
from uwchan.study.products import Draft

_SOLVED, _ENGINE_FILES, _PART, _VIEWS, _PAPERS = "solved.nc", "files", "part.npz", "views.nc", "papers.json"
_JOBS: dict[str, Callable[..., None]] = {}


def run(depends: Dependencies, key: str, name: str, *arguments: str, threads: int = 1) -> None:
    """Make the product that was named `key` when the run began, or nothing if its inputs differ by now."""
    with watching() as changed:
        product = getattr(depends, name)(*arguments)
    if product.key != key:
        raise InputError("a file in data/ changed during the run; run again")
    with product.drafted(changed) as draft, reported_to(draft.tell):
        draft.threads = threads
        _JOBS[name](depends, draft, *arguments)


def _job(function: Callable[..., None]) -> Callable[..., None]:
    return _JOBS.setdefault(function.__name__, function)


@_job
def solve(depends: Dependencies, draft: Draft, scenario: str, engine: str, piece: str) -> None:
    solver = depends.study.engines(scenario)[engine]
    (files := draft.folder / _ENGINE_FILES).mkdir()
    solved = solver.solve(solver.problem(depends.study.scenario(scenario)), int(piece), files, draft.threads)
    solved.to_netcdf(draft.folder / _SOLVED)


@_job
def cut(depends: Dependencies, draft: Draft, scenario: str) -> None:
    import xarray as xr

    from uwchan.channel.build import build_channel
    from uwchan.channel.shape import channel_shape
    from uwchan.channel.storage import write_channel
    from uwchan.report.facts import channel_warnings

    described, solutions = depends.study.scenario(scenario), {}
    for name, engine in depends.study.engines(scenario).items():
        files = [piece.folder / _SOLVED for piece in depends.pieces(scenario)[name]]
        solved = [xr.load_dataset(file, decode_timedelta=False) for file in files]
        solutions[name] = engine.join(engine.problem(described), solved)
        if "path" in solutions[name].dims:
            solutions[name].to_netcdf(draft.folder / ARRIVALS_FILE)
    built = build_channel(described.model_copy(update={"title": ""}), solutions)
    write_channel(built, draft.folder / CHANNEL_FILE)
    (draft.folder / SHAPE_FILE).write_text(json.dumps(asdict(channel_shape(draft.folder / CHANNEL_FILE))))
    draft.flags = [f"{scenario}: {warning}" for warning in channel_warnings(built)]


@_job
def channel(depends: Dependencies, draft: Draft, scenario: str) -> None:
    from uwchan.channel.credits import retitle

    file, arrivals = draft.public
    untitled = depends.cut(scenario).folder
    shutil.copyfile(untitled / CHANNEL_FILE, file)
    retitle(file, depends.study.scenario(scenario).title, depends.study.credit)
    arrivals.mkdir()
    for pieces in depends.pieces(scenario).values():
        for piece in pieces:
            shutil.copytree(piece.folder / _ENGINE_FILES, arrivals, dirs_exist_ok=True)
    if (untitled / ARRIVALS_FILE).exists():
        shutil.copyfile(untitled / ARRIVALS_FILE, arrivals / ARRIVALS_FILE)


@_job
def views(depends: Dependencies, draft: Draft, scenario: str) -> None:
    from uwchan.propagation import loss

    engine = next(iter(depends.study.engines(scenario).values()))
    problem = engine.problem(depends.study.scenario(scenario))
    loss.views(problem, depends.study.bellhop).to_netcdf(draft.folder / _VIEWS)


@_job
def compile(depends: Dependencies, draft: Draft, kernel: str) -> None:
    import estimators

    if kernel in TASKS:
        import_module(TASKS[kernel].kernels)
    estimators.precompile([name for name in estimators.names() if estimators.kernel_of(name) == kernel])


@_job
def trials(depends: Dependencies, draft: Draft, experiment: str, key: str, *scenarios: str) -> None:
    from uwchan.experiment.trials import run_batch

    _, batch = depends.batches(experiment, scenarios)[key]
    run_batch(
        batch, {name: depends.cut(name).folder / CHANNEL_FILE for name in scenarios}, draft.folder / _PART
    )


@_job
def collect(depends: Dependencies, draft: Draft, experiment: str) -> None:
    from uwchan.experiment import results
    from uwchan.experiment.headline import flags, headline

    products, batches = zip(*depends.batches(experiment).values(), strict=True)
    parts = [product.folder / _PART for product in products]
    described = depends.study.experiment(experiment)
    titles = {name: depends.study.scenario(name).title for name in described.scenarios}
    result = results.collect(described, batches, parts, titles)
    results.write_results(result, *draft.public)
    draft.news, draft.flags = headline(result), flags(result)


@_job
def draw_scenario(depends: Dependencies, draft: Draft, scenario: str) -> None:
    import xarray as xr

    from uwchan.channel.storage import open_channel
    from uwchan.report.channel_figures import channel_figures
    from uwchan.report.site_map import site_map
    from uwchan.report.style import save_figures

    stored = depends.views(scenario).folder / _VIEWS
    views = xr.load_dataset(stored) if depends.study.engines(scenario) else xr.Dataset()
    figures = channel_figures(open_channel(depends.study.channel_file(scenario)), views)
    save_figures(chain(site_map(depends.study.scenario(scenario)), figures), draft.public[0])
    if views:
        shutil.copyfile(stored, draft.public[0] / "loss.nc")


@_job
def draw_experiment(depends: Dependencies, draft: Draft, experiment: str) -> None:
    import xarray as xr

    from uwchan.report.paper_table import write_table
    from uwchan.report.result_figures import result_figures
    from uwchan.report.style import save_figures

    result = xr.load_dataset(depends.study.result_file(experiment))
    save_figures(result_figures(result), draft.public[0])
    for name in ("table.tex", "table.csv"):
        write_table(result, draft.public[0] / name)


@_job
def reproduction(depends: Dependencies, draft: Draft) -> None:
    from uwchan.experiment.papers.reproduction import compare
    from uwchan.report.page import reproduction_markdown

    study = depends.study
    papers = compare(study.data, {name: study.result_file(name) for name in study.paper_experiments})
    (draft.folder / _PAPERS).write_text(json.dumps(papers))
    draft.public[0].write_text(reproduction_markdown(papers), encoding="utf-8")
    for paper in papers:
        held = sum(claim["held"] for claim in paper["claims"])
        draft.news.append(f"{paper['title']}: {held} of its {len(paper['claims'])} claims held.")


@_job
def page(depends: Dependencies, draft: Draft, contents: str) -> None:
    from uwchan.report.page import report_html

    html = report_html(depends.study.results, depends.study.titled_credit, *_shown(depends, contents))
    draft.public[0].write_text(html, encoding="utf-8")


@_job
def bag(depends: Dependencies, draft: Draft, contents: str) -> None:
    from uwchan.archive.build import build_archive

    archive = build_archive(depends.study, *_shown(depends, contents))
    draft.public[0].write_text(f"{archive.as_posix()}\n", encoding="utf-8")
    draft.beside, draft.news = [archive], [f"The archive is {archive}"]


def _shown(depends: Dependencies, contents: str) -> tuple[list[str], list[str], list[Any]]:
    scenarios, experiments, has_papers = json.loads(contents)
    papers = json.loads((depends.reproduction().folder / _PAPERS).read_bytes()) if has_papers else []
    return scenarios, experiments, papers
