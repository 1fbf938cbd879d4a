rule compile:
    """Fills Numba's cache once, so that the trials do not each compile a kernel."""
    input:
        needs(lambda w: depends.compile(w.kernel)),
    output:
        "results/.work/compile/{kernel}/{key}/receipt.json",
    log:
        "results/logs/compile/{kernel}/{key}.log",
    benchmark:
        "results/benchmarks/compile/{kernel}/{key}.tsv"
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        job=job(lambda w: depends.compile(w.kernel)),
    shell:
        RUN_JOB


checkpoint plan:
    """Trials are cut into batches once their channels exist, and so their sizes are known."""
    input:
        asked(
            lambda w: files(map(depends.cut, study.experiment(w.experiment).scenarios))
        ),
    output:
        touch("results/.work/plan/{experiment}.done"),
    localrule: True


rule trials:
    input:
        needs(lambda w: depends.batches(w.experiment)[w.key][0]),
    output:
        "results/.work/trials/{experiment}/{key}/receipt.json",
    log:
        "results/logs/trials/{experiment}/{key}.log",
    benchmark:
        "results/benchmarks/trials/{experiment}/{key}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=asked(
            lambda w: 1000
            + depends.batches(w.experiment)[w.key][1].memory_bytes // 10**6
        ),
        runtime=120,
    params:
        job=job(lambda w: depends.batches(w.experiment)[w.key][0]),
    shell:
        RUN_JOB


rule collect:
    input:
        needs(lambda w: depends.collect(w.experiment)),
        asked(batches),
    output:
        "results/nmsd/{experiment}.nc",
        "results/nmsd/{experiment}.csv",
        "results/timing/{experiment}.csv",
    log:
        "results/logs/collect/{experiment}.log",
    benchmark:
        "results/benchmarks/collect/{experiment}.tsv"
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=4000,
        runtime=15,
    params:
        job=job(lambda w: depends.collect(w.experiment)),
    shell:
        RUN_JOB
