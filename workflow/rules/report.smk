rule draw_scenario:
    input:
        needs(lambda w: depends.draw_scenario(w.scenario)),
    output:
        directory("results/figures/scenarios/{scenario}"),
    log:
        "results/logs/draw_scenario/{scenario}.log",
    benchmark:
        "results/benchmarks/draw_scenario/{scenario}.tsv"
    priority: -1  # Nothing but the page waits for it, so it fills the cores that the last trials leave idle.
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=4000,
        runtime=15,
    params:
        job=job(lambda w: depends.draw_scenario(w.scenario)),
    shell:
        RUN_JOB


rule draw_experiment:
    input:
        needs(lambda w: depends.draw_experiment(w.experiment)),
    output:
        directory("results/figures/experiments/{experiment}"),
    log:
        "results/logs/draw_experiment/{experiment}.log",
    benchmark:
        "results/benchmarks/draw_experiment/{experiment}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
        runtime=15,
    params:
        job=job(lambda w: depends.draw_experiment(w.experiment)),
    shell:
        RUN_JOB


rule reproduction:
    input:
        needs(lambda w: depends.reproduction()),
    output:
        "results/reproduction.md",
    log:
        "results/logs/reproduction.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
        runtime=15,
    params:
        job=job(lambda w: depends.reproduction()),
    shell:
        RUN_JOB


rule page:
    """Local, because what it shows depends on the targets, which a cluster job is not told."""
    input:
        needs(lambda w: depends.page(contents())),
    output:
        "results/report.html",
    log:
        "results/logs/page.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
        runtime=15,
    params:
        job=job(lambda w: depends.page(contents())),
    shell:
        RUN_JOB
