# The targets of `layerwise audit` and `layerwise harden`, which fill in the rest of each.
targets:
  robustness: {use: smaat_table1}
  layer_profile: {use: smaat_fig4}
