"""What each product of a study depends on. Working that out writes nothing.

Each method is named after the job that makes its product. The costly steps, which are also those that can
refuse their input, keep to `results/.work/` and read no title or credit. Quick ones write what users read.
"""

import json
from collections.abc import Callable, Collection, Iterable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar

import estimators
from uwchan.channel.shape import ChannelShape
from uwchan.core.errors import InputError
from uwchan.core.fingerprints import fingerprint, tool_versions
from uwchan.experiment.plan import Batch, plan
from uwchan.experiment.tasks import TASKS
from uwchan.ocean.field_files import surroundings
from uwchan.propagation.engines import find_program
from uwchan.study.folder import Study
from uwchan.study.products import Product

ARRIVALS_FILE, CHANNEL_FILE, SHAPE_FILE = "arrivals.nc", "channel.nc", "shape.json"

# In a checkout, code changes with no new version number. Each stage runs that of the stages before it.
_STAGES = {
    "solve": "uwchan/jobs.py uwchan/core uwchan/readers uwchan/dsp uwchan/ocean uwchan/propagation",
    "cut": "uwchan/channel",
    "trials": "estimators uwchan/modem uwchan/experiment",
    "report": "uwchan/report uwchan/archive",
}

Method = TypeVar("Method", bound=Callable[..., Any])


def _remembered(method: Method) -> Method:
    @wraps(method)
    def remembering(self: "Dependencies", *arguments: Any) -> Any:
        if (method, arguments) not in self._known:
            self._known[method, arguments] = method(self, *arguments)
        return self._known[method, arguments]

    return remembering  # type: ignore[return-value]


class Dependencies:
    """`environment` stands for the libraries that jobs run on; those installed here, unless given."""

    def __init__(self, study: Study, environment: str | None = None) -> None:
        self.study = study
        self.environment = environment or fingerprint(tool_versions())
        self._known: dict[Any, Any] = {}

    # From a scenario to its channel

    def solve(self, scenario: str, engine: str, piece: str) -> Product:
        folder = self._home("solve", f"{scenario}/{engine}") / f"{self._problem(scenario, engine)}-{piece}"
        return Product(("solve", scenario, engine, piece), folder)

    @_remembered
    def pieces(self, scenario: str) -> dict[str, list[Product]]:
        """Each engine's jobs."""
        described = self.study.scenario(scenario)
        return {
            name: [
                self.solve(scenario, name, str(n)) for n in range(engine.pieces(engine.problem(described)))
            ]
            for name, engine in self.study.engines(scenario).items()
        }

    @_remembered
    def threads(self, scenario: str, name: str) -> int:
        """Pieces run side by side. A lone one takes many cores, unless it is quick."""
        engine = self.study.engines(scenario)[name]
        problem = engine.problem(self.study.scenario(scenario))
        return 8 if engine.pieces(problem) == 1 and engine.seconds(problem) > 5 else 1

    @_remembered
    def cut(self, scenario: str) -> Product:
        untitled = self.study.scenario(scenario).model_copy(update={"title": ""})
        if parent := self.study.parent(scenario):
            # Its file is about to be rebuilt, so its present content says nothing.
            return self._product(("cut", scenario), "cut", [self.channel(parent)], untitled.resolved())
        needs = [piece for pieces in self.pieces(scenario).values() for piece in pieces]
        return self._product(("cut", scenario), "cut", needs, untitled.resolved(), untitled.content())

    @_remembered
    def channel(self, scenario: str) -> Product:
        study, cut = self.study, self.cut(scenario)
        return self._product(
            ("channel", scenario),
            "cut",
            [cut, *(piece for pieces in self.pieces(scenario).values() for piece in pieces)],
            study.scenario(scenario).title,
            study.credit,
            public=[study.channel_file(scenario), study.arrivals_folder(scenario)],
        )

    def views(self, scenario: str) -> Product:
        """The loss map and the eigenrays."""
        problems = [self._problem(scenario, name) for name in self.study.engines(scenario)]
        program = find_program(self.study.bellhop)  # it draws them even where modes give the taps
        return self._product(("views", scenario), "solve", [], problems[:1], program)

    # From an experiment to its result

    def compile(self, kernel: str) -> Product:
        name = fingerprint(_code("estimators"), _code("uwchan/modem"), self.environment)
        return Product(("compile", kernel), self._home("compile", kernel) / name)

    def kernels(self, names: Iterable[str], task: str) -> list[Product]:
        """Those of some estimators, and the task's own if it has any."""
        own = [task] if TASKS[task].kernels else []
        return [self.compile(kernel) for kernel in sorted({*map(estimators.kernel_of, names), *own})]

    def trials(self, experiment: str, key: str, *scenarios: str) -> Product:
        """One batch. A job plans it from its own channels alone, however many the experiment has."""
        planned = self.batches(experiment, scenarios)
        if key not in planned:
            file = self.study.experiment_files[experiment]
            raise InputError(f"{file} or its inputs changed during the run; run again")
        return planned[key][0]

    @_remembered
    def batches(
        self, experiment: str, scenarios: tuple[str, ...] | None = None
    ) -> dict[str, tuple[Product, Batch]]:
        """The plan by each batch's key, for the experiment's scenarios or some. They must have been cut."""
        described = self.study.experiment(experiment)
        shapes = {
            name: self.shape(name) for name in (described.scenarios if scenarios is None else scenarios)
        }
        planned = {}
        for batch in plan(described, shapes):
            cuts = [self.cut(name) for name in batch.scenarios]
            key = self._key("trials", cuts, batch.key)
            job, needs = (
                ("trials", experiment, key, *batch.scenarios),
                (*cuts, *self.kernels(batch.built_ins, described.task)),
            )
            planned[key] = Product(job, self._home("trials", experiment) / key, needs), batch
        return planned

    def shape(self, scenario: str) -> ChannelShape:
        return ChannelShape(**json.loads((self.cut(scenario).folder / SHAPE_FILE).read_bytes()))

    def can_plan(self, experiment: str) -> bool:
        return all(self.cut(name).is_current() for name in self.study.experiment(experiment).scenarios)

    @_remembered
    def collect(self, experiment: str) -> Product:
        """It needs its `batches` too, which follow from these inputs but are not known yet."""
        described, file = self.study.experiment(experiment), self.study.result_file(experiment)
        cuts = [*map(self.cut, described.scenarios)]
        titles = [self.study.scenario(name).title for name in described.scenarios]
        return Product(
            ("collect", experiment),
            self._home("collect", experiment) / self._key("trials", cuts, described.identity(), titles),
            # The public channels too, so that no new result lies beside an old channel.
            (
                *cuts,
                *map(self.channel, described.scenarios),
                *self.kernels(described.built_ins, described.task),
            ),
            (file, file.with_suffix(".csv"), self.study.results / "timing" / f"{experiment}.csv"),
        )

    # The report and the archive

    def draw_scenario(self, scenario: str) -> Product:
        needs = [self.channel(scenario), *([self.views(scenario)] if self.study.engines(scenario) else [])]
        folder = self.study.results / "figures" / "scenarios" / scenario
        seabed = surroundings(self.study.scenario(scenario).water, self.study.scenario(scenario).site)
        mapped = None if seabed is None else seabed.tolist()
        return self._product(("draw_scenario", scenario), "report", needs, mapped, public=[folder])

    def draw_experiment(self, experiment: str) -> Product:
        folder = self.study.results / "figures" / "experiments" / experiment
        return self._product(
            ("draw_experiment", experiment), "report", [self.collect(experiment)], public=[folder]
        )

    def reproduction(self) -> Product:
        return self._product(
            ("reproduction",),
            "report",
            map(self.collect, self.study.paper_experiments),
            sorted((self.study.data / "published").glob("*.*")),
            public=[self.study.results / "reproduction.md"],
        )

    @_remembered
    def page(self, contents: str) -> Product:
        scenarios, experiments, papers = json.loads(contents)
        needs = [
            *(find(name) for name in scenarios for find in (self.channel, self.draw_scenario)),
            *(find(name) for name in experiments for find in (self.collect, self.draw_experiment)),
            *([self.reproduction()] if papers else []),
        ]
        public = [self.study.results / "report.html"]
        key = self._key("report", needs, contents, self.study.titled_credit)
        return Product(("page", contents), self._home("page") / key, tuple(needs), tuple(public))

    def bag(self, contents: str) -> Product:
        study, needs = self.study, self.page(contents).needs
        scenarios, experiments, _ = json.loads(contents)
        typed = [*map(study.scenario_files.get, scenarios), *map(study.experiment_files.get, experiments)]
        key = self._key("report", needs, contents, typed, study.settings.model_dump())
        return Product(("bag", contents), self._home("bag") / key, needs, (study.results / "archive.txt",))

    def contents(self, targets: Collection[str]) -> str:
        """What the page shows: what `targets` ask for, and the rest for as long as it is up to date."""
        study = self.study
        only_papers = set(targets) == {"papers"}
        papers = "papers" in targets or self._papers_are_done()
        defaults = study.default_experiments
        if only_papers and not all(self.collect(name).is_current() for name in defaults):
            defaults = []
        experiments = list(dict.fromkeys(defaults + (study.paper_experiments if papers else [])))
        scenarios = {name for name in study.scenarios if not only_papers or self.cut(name).is_current()}
        scenarios.update(*(study.experiment(name).scenarios for name in experiments))
        return json.dumps([sorted(scenarios, key=lambda name: ("/" in name, name)), experiments, papers])

    def _papers_are_done(self) -> bool:
        try:
            return self._home("reproduction").exists() and all(
                self.collect(name).is_current() for name in self.study.paper_experiments
            )
        except InputError:  # Nobody asked for the papers, so a fault in their files stops nothing.
            return False

    @_remembered
    def _problem(self, scenario: str, name: str) -> str:
        engine = self.study.engines(scenario).get(name)
        if engine is None:
            raise InputError(f"{self.study.scenario_files[scenario]} changed during the run; run again")
        problem = engine.problem(self.study.scenario(scenario))
        inputs = problem.resolved(), problem.content(), engine.files(problem), engine.program
        return self._key("solve", [], name, *inputs)

    def _product(
        self,
        job: tuple[str, ...],
        stage: str,
        needs: Iterable[Product],
        *inputs: Any,
        public: Iterable[Path] = (),
    ) -> Product:
        needs = tuple(needs)
        return Product(job, self._home(*job) / self._key(stage, needs, *inputs), needs, tuple(public))

    def _key(self, stage: str, needs: Iterable[Product], *inputs: Any) -> str:
        stages = list(_STAGES)[: list(_STAGES).index(stage) + 1]
        code = [_code(package) for each in stages for package in _STAGES[each].split()]
        return fingerprint(code, self.environment, [product.key for product in needs], *inputs)

    def _home(self, job: str, name: str = "") -> Path:
        return self.study.work / job / name


@cache
def _code(package: str) -> str:
    path = Path(__file__).parents[2] / package
    return fingerprint([path] if path.is_file() else sorted([*path.rglob("*.py"), *path.rglob("*.j2")]))
