"""Moved to `papers.published`."""

from uwchan.experiment.papers.published import paper_experiments

__all__ = ["paper_experiments"]
