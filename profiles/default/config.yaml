# Snakemake reads this profile by itself.
rerun-incomplete: true # a killed job carries on from its checkpoint
scheduler: greedy # the solver would take longer than many jobs
keep-going: true # one failure leaves the independent jobs running
rerun-triggers: mtime # the plan decides by content, and gives Snakemake no date to go by
