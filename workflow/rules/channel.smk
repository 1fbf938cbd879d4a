rule cut:
    """A scenario's taps, with no title or credit."""
    input:
        needs(lambda w: depends.cut(w.scenario)),
    output:
        "results/.work/cut/{scenario}/{key}/receipt.json",
    log:
        "results/logs/cut/{scenario}/{key}.log",
    benchmark:
        "results/benchmarks/cut/{scenario}/{key}.tsv"
    priority: 2
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=4000,
        runtime=30,
    params:
        job=job(lambda w: depends.cut(w.scenario)),
    shell:
        RUN_JOB


rule channel:
    input:
        needs(lambda w: depends.channel(w.scenario)),
    output:
        "results/channels/{scenario}.nc",
        directory("results/arrivals/{scenario}"),
    log:
        "results/logs/channel/{scenario}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        runtime=15,
    params:
        job=job(lambda w: depends.channel(w.scenario)),
    shell:
        RUN_JOB
