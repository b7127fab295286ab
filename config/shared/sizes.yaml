# Rounded sizes, for `layerwise plan`. An encoder that is not listed counts as BERT-base, a decoder as
# a 7B model, and a data set as 0.1 GiB.
sizes_gib:
  cais/HarmBench-Llama-2-13b-cls: 24.3
  Qwen/Qwen2.5-14B-Instruct: 27.5
  mistralai/Mistral-7B-Instruct-v0.2: 13.5
  HuggingFaceTB/SmolLM2-135M-Instruct: 0.25
  FacebookAI/roberta-base: 0.47
  distilbert/distilbert-base-uncased: 0.25
  distilbert/distilbert-base-uncased-finetuned-sst-2-english: 0.25
  sentence-transformers/all-MiniLM-L6-v2: 0.085
  google/bert_uncased_L-2_H-128_A-2: 0.017
  HuggingFaceH4/ultrachat_200k: 0.7
  BeIR/nq: 0.71
  fancyzhx/yelp_polarity: 0.26
  uoft-cs/cifar10: 0.14
  uoft-cs/cifar100: 0.14
