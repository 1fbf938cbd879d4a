"""The workflow's jobs. Each takes the study and its rule's arguments, and imports only what it needs."""

import json
from pathlib import Path

from uwchan.core.errors import InputError
from uwchan.core.files import atomic, write_text
from uwchan.study.dependencies import Contents, Dependencies
from uwchan.study.folder import ARRIVALS_FILE, Study


def trace(study: Study, scenario: str, threads: str, folder: str) -> None:
    from uwchan.propagation import trace as propagation

    Dependencies(study).arrivals_stamp(scenario)  # The file may have been edited since the run began.
    with atomic(Path(folder)) as draft:
        draft.mkdir()
        arrivals = propagation.trace(study.scenario(scenario), draft, study.bellhop, int(threads))
        arrivals.to_netcdf(draft / ARRIVALS_FILE)


def cut(study: Study, scenario: str, output: str) -> None:
    import xarray as xr

    from uwchan.channel.build import build_channel
    from uwchan.channel.storage import write_channel

    Dependencies(study).channel_stamp(scenario)
    table = study.arrivals_folder(scenario) / ARRIVALS_FILE
    arrivals = xr.load_dataset(table, decode_timedelta=False) if study.is_traced(scenario) else None
    write_channel(build_channel(study.scenario(scenario), arrivals, study.credit), Path(output))


def compile_kernels(study: Study) -> None:
    import estimators

    estimators.precompile()


def trials(study: Study, experiment: str, key: str, output: str) -> None:
    from uwchan.experiment.trials import run_batch

    batch = Dependencies(study).batches(experiment).get(key)
    if batch is None:
        raise InputError(
            f"{study.experiment_files[experiment]} or its inputs changed during the run; run again"
        )
    run_batch(batch, {name: study.channel_file(name) for name in batch.scenarios}, Path(output))


def collect(study: Study, experiment: str, nc: str, csv: str, timing: str) -> None:
    from uwchan.experiment import results

    result = results.collect(study.experiment(experiment), Dependencies(study).batch_files(experiment))
    results.write_results(result, Path(nc), Path(csv), Path(timing))


def draw_scenario(study: Study, scenario: str, folder: str) -> None:
    from uwchan.channel.storage import open_channel
    from uwchan.propagation.loss import views
    from uwchan.report.channel_figures import channel_figures
    from uwchan.report.style import save_figures

    loss = views(study.scenario(scenario), study.bellhop)
    save_figures(channel_figures(open_channel(study.channel_file(scenario)), loss), Path(folder))


def draw_experiment(study: Study, experiment: str, folder: str) -> None:
    import xarray as xr

    from uwchan.report.result_figures import result_figures
    from uwchan.report.style import save_figures

    save_figures(result_figures(xr.load_dataset(study.result_file(experiment))), Path(folder))


def reproduction(study: Study, json_file: str, markdown_file: str) -> None:
    from uwchan.experiment.reproduction import compare
    from uwchan.report.page import reproduction_markdown

    papers = compare(study.data, {name: study.result_file(name) for name in study.paper_experiments})
    write_text(json_file, json.dumps(papers))
    write_text(markdown_file, reproduction_markdown(papers))


def page(study: Study, contents: str, output: str) -> None:
    from uwchan.report.page import report_html

    shown = Contents(**json.loads(contents))
    compared = Dependencies(study).work / "reproduction.json"
    papers = json.loads(compared.read_bytes()) if shown.papers else []
    write_text(
        output, report_html(study.results, study.titled_credit, shown.scenarios, shown.experiments, papers)
    )


def bag(study: Study, receipt: str) -> None:
    from uwchan.archive.build import build_archive

    archive = build_archive(study)
    print(f"The archive is {archive}")
    write_text(receipt, f"{archive.as_posix()}\n")
