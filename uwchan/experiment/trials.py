"""Running a batch: tuning, and then every method on the same draws, trial after trial."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from uwchan.core.errors import about
from uwchan.core.progress import progress
from uwchan.experiment.channels.links import Links
from uwchan.experiment.draws import Draws, drawing_seconds
from uwchan.experiment.methods.entries import Method
from uwchan.experiment.plan import SIDE_BY_SIDE_BYTES, Batch, Entrant, Share
from uwchan.experiment.setting import Setting
from uwchan.experiment.tally import Tally, write_part
from uwchan.experiment.tasks import TASKS
from uwchan.experiment.variables import AT_THE_EDGE, NOT_REACHED

Advance = Callable[[float], None]


def run_batch(
    batch: Batch, channels: Mapping[str, Path], output: Path, advance: Advance | None = None
) -> None:
    """Run a batch on the channel files of its scenarios, and write a part for `collect`.

    `advance` is told the nominal seconds of work as it is done, for the progress of several batches.
    """
    links = {name: Links(Path(channels[name])) for name in batch.scenarios}
    with about(batch.source), progress(f"Trials of {batch.source.stem}", batch.seconds) as own:
        tallies = [tally for share in batch.shares for tally in _run_share(share, links, advance or own)]
    write_part(output, batch.key, tallies)


def _run_share(share: Share, links: Mapping[str, Links], advance: Advance) -> list[Tally]:
    if not share.numbers:
        return [Tally() for _ in share.entrants]
    draws = TASKS[share.setting.task].draws(share.setting, share.size, links)
    entrants, reports = zip(*(_tuned(each, draws, advance) for each in share.entrants), strict=True)
    tallies = _run_trials(entrants, draws, share.numbers, advance)
    facts = {} if share.numbers.start else draws.facts()
    for tally, entrant, report in zip(tallies, entrants, reports, strict=True):
        if tally.count:
            parameters = json.dumps(entrant.method.resolved_parameters(share.size.taps), default=str)
            tally.facts = facts | {"tuned": report, "parameters": parameters} | tally.facts
    return tallies


def _run_trials(entrants: Sequence[Entrant], draws: Draws, numbers: range, advance: Advance) -> list[Tally]:
    pairs = [(entrant, Tally()) for entrant in entrants]
    abreast = max(1, SIDE_BY_SIDE_BYTES // max(each.memory_bytes for each in entrants))
    for start in range(0, len(pairs), abreast):
        task = TASKS[draws.setting.task](draws.setting, draws.size)
        for number in numbers:
            if running := [pair for pair in pairs[start : start + abreast] if number < pair[0].trials]:
                trial = draws.trial(number)
                scores = task.score(trial, [entrant.method for entrant, _ in running])
                for (_, tally), score in zip(running, scores, strict=True):
                    tally.add_trial(score, {"link": trial.link, "gsnr_db": trial.gsnr_db})
                advance(drawing_seconds(draws.size) + sum(each.trial_seconds for each, _ in running))
    return [tally for _, tally in pairs]


def _tuned(entrant: Entrant, draws: Draws, advance: Advance) -> tuple[Entrant, str]:
    """The entrant at its grid's best point, found on draws that the results never see, and that in words."""
    if not entrant.method.grid:
        return entrant, ""
    setting, candidates = draws.setting, entrant.method.valid_candidates(draws.size.taps)
    numbers = range(entrant.tuning_trials)
    tuning = type(draws)(setting, draws.size, draws.links, for_tuning=True)
    tallies = _run_trials([replace(entrant, method=each) for each in candidates], tuning, numbers, advance)
    ranks = [_rank(tally, setting) for tally in tallies]
    best = candidates[ranks.index(min(ranks))]
    words = [
        f"{name}={best.parameters[name]}"
        + f" ({AT_THE_EDGE})" * _at_edge(best, name, candidates, draws.size.taps)
        for name in entrant.method.grid
    ]
    if skipped := len(entrant.method.candidates()) - len(candidates):
        words.append(f"{skipped} skipped as invalid at {draws.size.taps} taps")
    if min(ranks)[0]:
        words.append(f"the nearest to `tuning_reach`, {NOT_REACHED}")
    return replace(entrant, method=best), ", ".join(words)


def _rank(tally: Tally, setting: Setting) -> tuple[float, float]:
    """How far it stays from `tuning_reach`, and then its score over all trials. Lower is better."""
    task, miss = TASKS[setting.task], 0.0
    if reach := setting.tuning_reach:
        curve = task.curves()[0]
        misses = curve.loss(tally.curve(curve)[: reach.by_sample] - reach.level_db)
        miss = max(0.0, np.fmin.reduce(misses, initial=np.inf))
    metric = task.scalars()[0]
    return miss, metric.loss(np.mean(tally.trials[metric.name]))


def _at_edge(best: Method, name: str, candidates: list[Method], taps: int) -> bool:
    """Whether a parameter is at an end of the values tried, and could go further."""
    value, tried = best.parameters[name], [each.parameters[name] for each in candidates]
    if any(type(each) not in (int, float) for each in tried) or len(set(tried)) < 3:
        return False
    outward = (value == max(tried)) - (value == min(tried))
    beyond = value + outward * (1 if type(value) is int else 1e-9)
    return bool(outward) and not replace(best, parameters=best.parameters | {name: beyond}).fault(taps)
