# A model large enough to be the limit, and the randomised defences with the paper's numbers of draws.
extends: small
text:
  classifiers:
    distilbert_sst2:
      model: DistilBERT
      dataset: SST-2
      checkpoint: {hub: distilbert/distilbert-base-uncased-finetuned-sst-2-english}
  defences:
    SAFER: {draws: 100}
    TMD: {draws: 30}
    RSMI: {draws: 5, second_draws: 50}
targets:
  smaat_fig2: null
  smaat_table1: {classifiers: [distilbert_sst2], methods: [Standard]}
  smaat_table2: {classifier: tiny_sst2}
