"""Streaming estimators of sparse channels in impulsive noise, for real and complex signals.

Numba is imported by the first update, so names, parameters and costs can be checked quickly.
"""

from estimators.base import Estimator
from estimators.catalogue import (
    cost,
    create,
    flops_per_sample,
    kernel_of,
    longest,
    names,
    parameters,
    precompile,
    spelled_out,
)
from estimators.costs import Cost
from estimators.dskf import dskf
from estimators.entropy import cr_rls, cr_rmc, cr_rmee, rls, rmc, rmee
from estimators.errors import InputError
from estimators.gradient import ipnlms, l0_lms, lms, mcc, nlms, pmcc
from estimators.krsl import prkrsl, rkrsl, vff_prkrsl, vff_rkrsl
from estimators.one_call import estimate
from estimators.pursuit import omp
from estimators.rskf import rskf

__all__ = [
    "Cost",
    "Estimator",
    "InputError",
    "cost",
    "cr_rls",
    "cr_rmc",
    "cr_rmee",
    "create",
    "dskf",
    "estimate",
    "flops_per_sample",
    "ipnlms",
    "kernel_of",
    "l0_lms",
    "lms",
    "longest",
    "mcc",
    "names",
    "nlms",
    "omp",
    "parameters",
    "pmcc",
    "precompile",
    "prkrsl",
    "rkrsl",
    "rls",
    "rmc",
    "rmee",
    "rskf",
    "spelled_out",
    "vff_prkrsl",
    "vff_rkrsl",
]
