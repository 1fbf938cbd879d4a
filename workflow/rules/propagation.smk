rule trace:
    """One piece of a scenario's links, by one engine."""
    input:
        needs(lambda w: depends.solve(w.scenario, w.engine, w.piece)),
    output:
        "results/.work/solve/{scenario}/{engine}/{key}-{piece}/receipt.json",
    log:
        "results/logs/trace/{scenario}/{engine}/{key}-{piece}.log",
    benchmark:
        "results/benchmarks/trace/{scenario}/{engine}/{key}-{piece}.tsv"
    priority: 2
    conda:
        ENVIRONMENT
    threads: asked(lambda w: depends.threads(w.scenario, w.engine))
    resources:
        mem_mb=lambda w, threads: 2000 + 1000 * threads,
        runtime=240,
    params:
        job=job(lambda w: depends.solve(w.scenario, w.engine, w.piece)),
    shell:
        RUN_JOB


rule views:
    """The loss map and the eigenrays."""
    input:
        needs(lambda w: depends.views(w.scenario)),
    output:
        "results/.work/views/{scenario}/{key}/receipt.json",
    log:
        "results/logs/views/{scenario}/{key}.log",
    benchmark:
        "results/benchmarks/views/{scenario}/{key}.tsv"
    priority: -1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=4000,
        runtime=15,
    params:
        job=job(lambda w: depends.views(w.scenario)),
    shell:
        RUN_JOB
