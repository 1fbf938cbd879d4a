"""Running the examples on a page of the manual."""

import re
import shutil
from pathlib import Path

import uwchan
from uwchan.study.folder import Study


def blocks(page):
    return re.findall(r"^```(python|yaml)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def build_channels(folder, examples):
    """Give a study the manual's example files, and the two channels that its pages open."""
    shutil.copytree(examples, folder / "data/scenarios", dirs_exist_ok=True)
    for name in ("scenario-1", "scenario-2"):
        channel = uwchan.simulate(folder / f"data/scenarios/{name}.yaml")
        uwchan.write_channel(channel, Study(folder).channel_file(name))
    return folder


def run_examples(page):
    """In the study in this folder. A block that starts with its path is saved there; other Python is run."""
    names, saved = {}, []
    for language, code in blocks(page):
        if path := re.match(r"# (data/\S+)\n", code):
            saved.append(Path(path[1]))
            saved[-1].write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), names)
    here = Study(overrides={"trials": 2})
    experiments = [name for name, file in here.experiment_files.items() if file in saved]
    here.check(here.scenario_files, experiments)
    channels = {file.stem: file for file in here.results.glob("channels/*.nc")}
    for name in experiments:
        result = uwchan.run_experiment(here.experiment_files[name], channels, trials=2)
        assert result["steady_mean_db"].notnull().all()
