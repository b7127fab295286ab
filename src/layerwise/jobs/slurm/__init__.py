"""Talking to Slurm, beside Snakemake's plugin."""
