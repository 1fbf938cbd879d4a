rule bag:
    """The output only names the archive, which Snakemake would delete before a rerun."""
    input:
        needs(lambda w: depends.bag()),
    output:
        "results/archive.txt",
    log:
        "results/logs/bag.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=4000,
        runtime=60,
    params:
        job=job(lambda w: depends.bag()),
    shell:
        RUN_JOB
