# From oceans in data/scenarios/ to results/report.html. See docs/workflow.md.


include: "workflow/rules/common.smk"
include: "workflow/rules/propagation.smk"
include: "workflow/rules/channel.smk"
include: "workflow/rules/experiment.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/archive.smk"


rule all:
    """Every scenario's channel, the experiments in data/config.yaml, and the report."""
    default_target: True
    input:
        "results/report.html",


rule channels:
    """The channel datasets alone."""
    input:
        expand("results/channels/{scenario}.nc", scenario=study.scenarios),


rule papers:
    """Every experiment of both papers, with published beside measured values."""
    input:
        "results/report.html",
        "results/reproduction.md",


rule archive:
    """A checksummed zip of the whole study in archives/, never overwritten."""
    input:
        "results/archive.txt",
