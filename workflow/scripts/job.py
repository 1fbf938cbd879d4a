"""Runs one job of the workflow: job.py SITE_PACKAGES OVERRIDES NAME ARGUMENTS..."""

import json
import site
import sys
from pathlib import Path

site_packages, overrides, name, *arguments = sys.argv[1:]
# Jobs use the uwchan that Snakemake saw: the checkout's, or the installed one that a conda environment lacks.
sys.path.insert(0, str(Path(__file__).parents[2]))
site.addsitedir(site_packages)

from uwchan import jobs  # noqa: E402
from uwchan.core.errors import InputError  # noqa: E402
from uwchan.study.folder import Study  # noqa: E402

try:
    getattr(jobs, name)(Study(overrides=json.loads(overrides)), *arguments)
except InputError as error:
    sys.exit(f"Error: {error}")
