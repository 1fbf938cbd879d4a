# Validates the study before anything runs, and defines how a job starts.

import json
import shlex
import sys
import sysconfig
import time
from functools import cache

from snakemake.settings.types import DeploymentMethod

from uwchan.core.errors import InputError
from uwchan.study.dependencies import Dependencies
from uwchan.study.folder import Study
from uwchan.study.shipped import ROOT

ENVIRONMENT = str(ROOT / "envs" / "uwchan.yaml")

STARTED = time.time()

study = Study(overrides=config)
depends = Dependencies(study)


def checked(find):
    """Bad input ends the run with its message alone; Snakemake would wrap it in a traceback."""

    def find_or_stop(wildcards):
        try:
            return find(wildcards)
        except InputError as error:
            sys.exit(f"Error: {error}")

    return find_or_stop


def show_failures(since):
    for file in sorted(study.results.glob("logs/**/*.log")):
        text = file.read_text(errors="replace") if file.stat().st_mtime >= since else ""
        if "Error" in text:
            print(f"\n{text}", file=sys.stderr)


@cache
def report_contents():
    return depends.contents(workflow.dag_settings.targets)


if workflow.is_main_process:
    checked(lambda _: study.check(study.scenarios, study.default_experiments))(None)

# `job LOG NAME ARGUMENTS...` runs a function of uwchan/jobs.py. It stands in for
# the `script:` directive, which fails when the interpreter's path holds a space.
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
JOB = shlex.join(
    [
        "python" if IN_CONDA else sys.executable,
        str(ROOT / "workflow" / "scripts" / "job.py"),
        sysconfig.get_path("purelib"),
        json.dumps(config),
    ]
)
shell.prefix('set -euo pipefail; job() {{ {JOB} "${{@:2}}" 2> "$1"; }}; ')


# Last of all, where the eye lands: Snakemake itself only points at the logs.
onerror:
    show_failures(since=STARTED)
