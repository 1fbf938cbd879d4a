"""What each result depends on, in a form that Snakemake can see.

A stamp is a small file that holds the fingerprint of all that a result depends on, and is rewritten only when
that changes. So the content of a file, a setting or a package version reruns a job, and a comment does not.
Batches of trials are named by their fingerprint instead, so only those that differ run again.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from uwchan.core.errors import InputError
from uwchan.core.files import write_text
from uwchan.core.fingerprints import fingerprint, tool_versions
from uwchan.experiment.plan import Batch, plan
from uwchan.study.folder import Study

PACKAGES = Path(__file__).parents[2]


@dataclass(frozen=True)
class Contents:
    """What the report shows."""

    scenarios: list[str]
    experiments: list[str]
    papers: bool


class Dependencies:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.work = study.results / ".work"
        self.batches = cache(self._name_batches)
        self.channel_stamp = cache(self._stamp_channel)

    def arrivals_stamp(self, scenario: str) -> Path:
        return self._stamp(f"arrivals/{scenario}", self._ocean(scenario, without=("taps", "motion")))

    def _stamp_channel(self, scenario: str) -> Path:
        parts = self._ocean(scenario), self.study.credit, _code("uwchan/channel")
        return self._stamp(f"channels/{scenario}", *parts)

    def result_stamp(self, experiment: str) -> Path:
        file = self.study.experiment_files[experiment]
        return self._stamp(f"nmsd/{experiment}", list(self.batches(experiment)), file)

    def figures_stamp(self) -> Path:
        return self._stamp("figures", _code("uwchan/report"))

    def reproduction_stamp(self) -> Path:
        published = sorted((self.study.data / "published").glob("*.*"))
        return self._stamp("reproduction", published, _code("uwchan/experiment"), _code("uwchan/report"))

    def report_stamp(self, contents: Contents) -> Path:
        return self._stamp("report", vars(contents), self.study.settings.name, self.study.credit)

    def archive_stamp(self) -> Path:
        files = {name: self.study.scenario_files[name] for name in self.study.scenarios}
        kept = sorted(path.name for path in self.study.archives.glob("*.zip"))
        receipt = self.study.results / "archive.txt"
        if receipt.exists() and Path(receipt.read_text("utf-8").strip()).name not in kept:
            receipt.unlink()  # The archive was moved away, so the receipt no longer stands for it.
        return self._stamp("archive", files, self.study.settings.name, _code("uwchan/archive"))

    def channel_sources(self, scenario: str) -> list[Path]:
        """Its arrivals, or the other scenario's channel that it starts from, which must be built first."""
        study = self.study
        if study.is_traced(scenario):
            return [study.arrivals_folder(scenario)]
        named = {file.resolve() for file in study.named_files(scenario)}
        others = [study.channel_file(name) for name in study.scenario_files if name != scenario]
        return [file for file in others if file.resolve() in named]

    def compiled_marker(self) -> Path:
        return self.work / "compiled" / _code("estimators")

    def batch_files(self, experiment: str) -> list[Path]:
        return [self.work / "trials" / experiment / f"{key}.npz" for key in self.batches(experiment)]

    def contents(self, targets: Collection[str]) -> Contents:
        """The experiments that `targets` ask for, and the rest if their trials are already done."""
        study = self.study
        only_papers = set(targets) == {"papers"}
        papers = "papers" in targets or self._papers_are_done()
        experiments = (
            study.default_experiments if not only_papers or self._are_done(study.default_experiments) else []
        )
        experiments = list(dict.fromkeys(experiments + (study.paper_experiments if papers else [])))
        scenarios = [name for name in study.scenarios if not only_papers or study.channel_file(name).exists()]
        for experiment in experiments:
            scenarios += [name for batch in self.batches(experiment).values() for name in batch.scenarios]
        return Contents(sorted(set(scenarios), key=lambda name: ("/" in name, name)), experiments, papers)

    def _are_done(self, experiments: list[str]) -> bool:
        return all(
            file.exists() and all(self._is_older(scenario, file) for scenario in batch.scenarios)
            for name in experiments
            for file, batch in zip(self.batch_files(name), self.batches(name).values(), strict=True)
        )

    def _is_older(self, scenario: str, result: Path) -> bool:
        sources = self.channel_stamp(scenario), self.study.channel_file(scenario)
        return all(file.exists() and file.stat().st_mtime <= result.stat().st_mtime for file in sources)

    def _papers_are_done(self) -> bool:
        try:
            return (self.work / "reproduction.json").exists() and self._are_done(self.study.paper_experiments)
        except InputError:  # Nobody asked for the papers, so a fault in their files stops nothing.
            return False

    def _name_batches(self, experiment: str) -> dict[str, Batch]:
        code = _code("estimators"), _code("uwchan/experiment")
        return {fingerprint(batch.key, code): batch for batch in plan(self.study.experiment(experiment))}

    def _ocean(self, scenario: str, without: tuple[str, ...] = ()) -> list[Any]:
        keys = {
            key: value
            for key, value in self.study.scenario(scenario).resolved().items()
            if key not in without
        }
        engine = "pelagic" if self.study.bellhop == "pelagic" else Path(self.study.bellhop)
        return [
            keys,
            self.study.named_files(scenario),
            engine,
            _code("uwchan/ocean"),
            _code("uwchan/propagation"),
        ]

    def _stamp(self, name: str, *parts: Any) -> Path:
        path = self.work / "stamps" / f"{name}.txt"
        content = fingerprint(*parts)
        if not path.exists() or path.read_text() != content:
            write_text(path, content)
        return path


@cache
def _code(package: str) -> str:
    """A package's source and the tools under it: in a checkout, code changes with no new version number."""
    files = [path for path in (PACKAGES / package).rglob("*.*") if path.suffix in (".py", ".j2")]
    return fingerprint(sorted(files), tool_versions())
