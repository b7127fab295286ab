# Both engines on real texts, with a model small enough for TextAttack to finish on two cores.
extends: small
text: {examples: 280, shard_size: 280}
targets:
  smaat_fig2: null
  smaat_table1: {classifiers: [tiny_sst2]}
