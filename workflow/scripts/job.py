"""Runs one job of the workflow: job.py SITE_PACKAGES OVERRIDES ENVIRONMENT THREADS KEY NAME ARGUMENTS..."""

import gc
import json
import site
import sys
from pathlib import Path

site_packages, overrides, environment, threads, *job = sys.argv[1:]
# Jobs use the uwchan that Snakemake saw: the checkout's, or the installed one that a conda environment lacks.
sys.path.insert(0, str(Path(__file__).parents[2]))
site.addsitedir(site_packages)
# Most jobs are short, and spend a tenth of their time looking for garbage among freshly imported modules.
gc.set_threshold(200_000)

from uwchan import jobs  # noqa: E402
from uwchan.core.errors import plain_errors  # noqa: E402
from uwchan.study.dependencies import Dependencies  # noqa: E402
from uwchan.study.folder import Study  # noqa: E402

with plain_errors():
    jobs.run(Dependencies(Study(overrides=json.loads(overrides)), environment), *job, threads=int(threads))
gc.freeze()
