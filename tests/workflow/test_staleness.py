"""Whatever happened to a study before, a run that succeeds leaves what a clean run would.

The steps are drawn from a seed. UWCHAN_WALKS=20 takes that many walks, in place of one.
"""

import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.studies import small_study, snakemake

SCENARIO = """\
title: {title}
frequency_hz: 12000
water: {{depth_m: 10, sound_speed_m_s: cast.csv}}
seabed: sand
source: {{depth_m: 3, angles_deg: {fan}}}
receiver: {{depth_m: 6, range_m: {range_m}}}
taps: {{bandwidth_hz: {bandwidth_hz}}}
"""
FILES = {
    "scenarios/a.yaml": SCENARIO,
    "scenarios/cast.csv": "depth (m),sound speed (m/s)\n0,{speed}\n10,{speed}\n",
    "experiments/quick.yaml": "title: {heading}\ntrials: 2\nsamples: {samples}\nestimators: [LMS]\n",
    "config.yaml": "experiments: [quick]\ndataset: {{creator: {creator}}}\n",
}
CHOICES = {
    "title": ["Bay", "Cove"],
    "range_m": [500, 900],
    "bandwidth_hz": [2000, 4000],
    "speed": [1500, 1480],
    "heading": ["Quick", "Brief"],
    "samples": [100, 120],
    "creator": ["Ada", "Grace"],
}
GOOD_FAN, FAN_THAT_MISSES = [-5, 5], [80, 85]
NUMBERS = ["results/channels/a.nc", "results/nmsd/quick.nc"]


class Walk:
    """A study, and the things that users and machines do to one."""

    def __init__(self, home, seed, targets):
        self.home, self.random, self.targets = home, random.Random(seed), targets
        self.values = {key: options[0] for key, options in CHOICES.items()} | {"fan": GOOD_FAN}
        self.folder = self._written(small_study(home / "study", {}))
        self._clean = {}

    def _written(self, folder):
        for name, text in FILES.items():
            (folder / "data" / name).parent.mkdir(exist_ok=True)
            (folder / "data" / name).write_text(text.format(**self.values))
        return folder

    def edit(self):
        key = self.random.choice(list(CHOICES))
        self.values[key] = next(each for each in CHOICES[key] if each != self.values[key])
        self._written(self.folder)

    def refused_run(self):
        self.values["fan"] = FAN_THAT_MISSES
        assert "misses the receiver" in snakemake(self._written(self.folder), *self.targets, succeeds=False)
        self.values["fan"] = GOOD_FAN
        self._written(self.folder)

    def dry_run(self):
        self.edit()
        before = contents(self.folder / "results", "**/*")
        snakemake(self.folder, *self.targets, "--dry-run")
        assert contents(self.folder / "results", "**/*") == before

    def killed_run(self):
        self._interrupted(lambda run: os.killpg(run.pid, signal.SIGKILL))
        snakemake(self.folder, "--unlock")

    def killed_job(self):
        self._interrupted(lambda run: subprocess.run(["pkill", "-KILL", "-g", str(run.pid), "-f", "job.py"]))

    def edit_during_a_run(self):
        self._interrupted(lambda _: self.edit())

    def _interrupted(self, interrupt):
        """Start a run with work to do, and interrupt it while some job is writing."""
        self.edit()
        command = [sys.executable, "-m", "snakemake", "--cores", "2", *self.targets]
        drafts, wanted = set(self._drafts()), self.random.randint(1, 3)
        wanted += len(drafts)
        run = subprocess.Popen(command, cwd=self.folder, start_new_session=True, stderr=subprocess.DEVNULL)
        while run.poll() is None and len(drafts) < wanted:
            drafts.update(self._drafts())
            time.sleep(0.005)
        if run.poll() is None:
            interrupt(run)
        run.wait()

    def _drafts(self):
        # os.walk passes over folders that vanish as it goes.
        return [
            folder
            for folder, _, _ in os.walk(self.folder / "results")
            if re.search(r"\.partial-[^/]*$", folder)
        ]

    def delete(self):
        found = sorted([*self.folder.glob("results/**/*"), self.folder / ".snakemake"])
        for path in self.random.sample(found, 3):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    def spoil(self):
        path = self.random.choice(sorted(self.folder.glob("results/[cn]*/*.*")) or [self.home / "nothing"])
        path.write_text("someone else's")

    def copy(self):
        """As `cp -r` does: the files get new times in no useful order, and hidden ones stay behind."""
        copy = self.folder.with_name(f"{self.folder.name}+")
        shutil.copytree(self.folder, copy, ignore=shutil.ignore_patterns(".snakemake"))
        for path in sorted(copy.rglob("*")):
            os.utime(path, (time.time() - 1000 * self.random.random(),) * 2)
        self.folder = copy

    def run(self):
        snakemake(self.folder, *self.targets)
        state = str(self.values)
        if state not in self._clean:
            fresh = self._written(small_study(self.home / f"clean {len(self._clean)}", {}))
            snakemake(fresh, *self.targets)
            self._clean[state] = results(fresh)
        found = results(self.folder)
        assert [name for name, content in self._clean[state].items() if found.get(name) != content] == []


def contents(folder, pattern):
    return {file.relative_to(folder): file.read_bytes() for file in folder.glob(pattern) if file.is_file()}


def results(study):
    """All that a run promises to repeat, which leaves out measured times."""
    found = {}
    for kind in ("channels", "arrivals", "nmsd", "figures"):
        found |= contents(study / "results", f"{kind}/**/[!.]*")
    if (page := study / "results/report.html").exists():
        found[page.name] = re.sub(rb"<table>.*?</table>", b"", page.read_bytes(), flags=re.S)
    return found


STEPS = [
    "edit",
    "refused_run",
    "dry_run",
    "killed_run",
    "killed_job",
    "edit_during_a_run",
    "delete",
    "spoil",
    "copy",
]


@pytest.mark.parametrize("seed", range(int(os.environ.get("UWCHAN_WALKS", 1))))
def test_after_any_history_a_run_gives_what_a_clean_one_does(tmp_path, seed):
    walk = Walk(tmp_path, seed, targets=["all"] if seed % 2 else NUMBERS)
    snakemake(walk.folder, *walk.targets)
    for number, step in enumerate(walk.random.sample(STEPS, len(STEPS)), 1):
        print(step)
        getattr(walk, step)()
        if number % 3 == 0:
            walk.run()
