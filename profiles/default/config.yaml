# Snakemake reads this by itself.
rerun-incomplete: true  # after a killed run, carry on instead of asking
scheduler: greedy       # the default starts a solver for each choice of jobs
quiet: [host]
