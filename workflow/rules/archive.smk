rule bag:
    """The output only names the archive, which Snakemake would delete before a rerun."""
    input:
        needs(lambda w: depends.bag(contents())),
    output:
        "results/archive.txt",
    log:
        "results/logs/bag.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=4000,
        runtime=60,
    params:
        job=job(lambda w: depends.bag(contents())),
    shell:
        RUN_JOB
