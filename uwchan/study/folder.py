"""What a study's `data/` folder holds, found and validated on first use."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from uwchan.channel.reuse import check_stored
from uwchan.core.errors import InputError, about, suggest
from uwchan.core.inputs import read_yaml, validate
from uwchan.experiment.model import Experiment, load_experiment
from uwchan.experiment.papers.published import paper_experiments
from uwchan.ocean.scenario import Scenario, load_scenario
from uwchan.propagation.engines import BUILT_IN, Engine, engines_for, find_program
from uwchan.study.settings import Settings
from uwchan.study.shipped import ROOT


class Study:
    """The study in `root`. `overrides` are settings from `snakemake --config`."""

    def __init__(self, root: Path = Path(), overrides: Mapping[str, Any] | None = None) -> None:
        self.data = root / "data"
        self.results = root / "results"
        self.work = self.results / ".work"
        self.archives = root / "archives"
        self._config = self.data / "config.yaml"
        self._overrides = dict(overrides or {})
        self.scenario = cache(self._load_scenario)
        self.engines = cache(self._find_engines)
        self.named_files = cache(self._find_named_files)
        self.experiment = cache(self._load_experiment)

    @cached_property
    def settings(self) -> Settings:
        if not self._config.is_file():
            raise InputError(
                f"there is no {self._config} here; enter a study, or make one with `uwchan init DIR`"
            )
        saved = validate(Settings, read_yaml(self._config), self._config).model_dump()
        given = validate(Settings, self._overrides, "--config").model_dump(exclude_unset=True)
        return Settings(**saved | given)

    @cached_property
    def bellhop(self) -> str:
        """`pelagic`, or the user's executable: beside config.yaml, from the study's root or on PATH."""
        with about(self._config):
            return str(find_program(self.settings.bellhop, [self.data, self.data.parent]) or BUILT_IN)

    @property
    def credit(self) -> dict[str, str]:
        return self.settings.dataset.model_dump(exclude_none=True)

    @property
    def titled_credit(self) -> dict[str, str]:
        """For what covers the whole study, which goes by the study's name unless it has a title."""
        return {"title": self.settings.name} | self.credit

    @cached_property
    def scenario_files(self) -> dict[str, Path]:
        """Every scenario by name. One in a subfolder, `folder/name`, is built only on demand."""
        return yaml_files(self.data / "scenarios")

    @cached_property
    def experiment_files(self) -> dict[str, Path]:
        return yaml_files(self.data / "experiments")

    @property
    def scenarios(self) -> list[str]:
        return [name for name in self.scenario_files if "/" not in name]

    @cached_property
    def default_experiments(self) -> list[str]:
        names = [name.removesuffix(".yaml").removesuffix(".yml") for name in self.settings.experiments]
        for name in names:
            _look_up(name, self.experiment_files, f"{self._config}: experiments: {self.data / 'experiments'}")
        return list(dict.fromkeys(names))

    @cached_property
    def paper_experiments(self) -> list[str]:
        return paper_experiments(self.data)

    def parent(self, name: str) -> str | None:
        """The scenario whose channel in results/ this one starts from, if there is one."""
        origin = self.scenario(name).origin
        folder = (self.results / "channels").resolve()
        if not (origin and origin.resolve().is_relative_to(folder)):
            return None
        found = origin.resolve().relative_to(folder).with_suffix("").as_posix()
        return found if found in self.scenario_files else None

    def channel_file(self, name: str) -> Path:
        return self.results / "channels" / f"{name}.nc"

    def arrivals_folder(self, name: str) -> Path:
        return self.results / "arrivals" / name

    def result_file(self, name: str) -> Path:
        return self.results / "nmsd" / f"{name}.nc"

    def check(self, scenarios: Iterable[str], experiments: Iterable[str]) -> None:
        """Validate the settings and the named files; one InputError lists all the faults."""
        _ = self.bellhop, self.default_experiments
        if not self.scenarios:
            raise InputError(f"{self.data / 'scenarios'} holds no scenario; add one with `uwchan new NAME`")
        faults = _faults(self.named_files, scenarios) + _faults(self.experiment, experiments)
        if faults:
            raise InputError("\n".join(faults))

    def dormant_experiments(self) -> list[str]:
        """Those outside the default run whose only fault is that the shipped scenarios have been removed."""
        restored = [*self.scenario_files, *yaml_files(ROOT / "data" / "scenarios")]
        return [
            name
            for name, path in self.experiment_files.items()
            if name not in self.default_experiments
            and _faults(self.experiment, [name])
            and not _faults(partial(load_experiment, scenarios=restored), [str(path)])
        ]

    def _load_scenario(self, name: str) -> Scenario:
        scenario = load_scenario(_look_up(name, self.scenario_files, self.data / "scenarios"))
        if scenario.origin and any(
            scenario.origin.resolve().is_relative_to(self.arrivals_folder(other).resolve())
            for other in self.scenario_files
        ):
            raise InputError(f"{scenario.label}: from: a run would replace that file; copy it")
        return scenario

    def _find_engines(self, name: str) -> dict[str, Engine]:
        return {engine.name: engine for engine in engines_for(self.scenario(name), self.bellhop)}

    def _find_named_files(self, name: str) -> list[Path]:
        """The files that a scenario reads, each of them validated."""
        scenario, line = self.scenario(name), [name]
        while parent := self.parent(line[-1]):
            if parent in line:
                raise InputError(f"{scenario.label}: from: a run would replace that file; copy it")
            line.append(parent)
        if scenario.is_stored:
            check_stored(scenario)
        read = [file for engine in self.engines(name).values() for file in engine.files(scenario)]
        return list(dict.fromkeys(scenario.files() + read))

    def _load_experiment(self, name: str) -> Experiment:
        path = _look_up(name, self.experiment_files, self.data / "experiments")
        return load_experiment(path, list(self.scenario_files), self.settings.trials)


def yaml_files(folder: Path) -> dict[str, Path]:
    """The YAML files under `folder` by name, without editors' and file managers' hidden ones."""
    found: dict[str, Path] = {}
    for path in sorted(folder.rglob("*"), key=lambda path: path.with_suffix("")):
        relative = path.relative_to(folder)
        if path.suffix.lower() not in (".yaml", ".yml") or any(part[0] == "." for part in relative.parts):
            continue
        name = relative.with_suffix("").as_posix()
        if name in found:
            raise InputError(f"{found[name]} and {path} would write the same results; rename one")
        if "{" in name or "}" in name:
            raise InputError(f"{path}: Snakemake reads braces in a name as a wildcard; rename the file")
        found[name] = path
    for name, path in found.items():
        if outer := next((found[above] for above in map(str, Path(name).parents) if above in found), None):
            raise InputError(f"the results of {path} would lie inside those of {outer}; rename one")
    return found


def _look_up(name: str, files: Mapping[str, Path], where: object) -> Path:
    if name not in files:
        raise InputError(f"{where} has no {name}.yaml; {suggest(name, files)}")
    return files[name]


def _faults(load: Callable[[str], object], names: Iterable[str]) -> list[str]:
    faults = []
    for name in names:
        try:
            load(name)
        except InputError as error:
            faults.append(str(error))
    return faults
