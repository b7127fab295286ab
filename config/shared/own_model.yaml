# What `layerwise audit` and `layerwise harden` start from.
extends: [lexical.yaml, lexicon_tagger.yaml, sizes.yaml]
geometry: {points: 1000}
text:
  attacks:
    pwws: {use: pwws, family: textattack}
    textfooler: {use: textfooler, family: textattack}
    bertattack: {use: bertattack, family: textattack, window_keeps: 1}
  masked_lm: {hub: distilbert/distilbert-base-uncased}
  # `harden` tries these in order, for as long as it has time.
  defences:
    Standard: {use: standard}
    Swaps, brief: {use: swaps, epochs: 2, texts: 2000}
    Swaps: {use: swaps}
    SMAAT: {use: smaat}
