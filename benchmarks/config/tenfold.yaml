# Ten times the examples, or else the steps. The retrieval corpus keeps its size.
extends: once.yaml
geometry: {points: 2000}

text:
  datasets:
    YELP: {train_size: 4000}
    SMS spam (stand-in): {train_size: 3000}
  classifiers:
    tiny_spam: {examples: 30}
  examples: 30

ensembles:
  datasets:
    CIFAR-100: {train_size: 4000}
  attacks:
    Linf 8/255, few: {examples: 400}
  examples: 400

decoders:
  prompts:
    mt_bench: {size: 20}
  training: {rounds: 10}
  attacks:
    gcg: {steps: 10}

targets:
  smaat_fig4: {image_points: 400}
  smaat_table4: {train_size: 700, test_size: 500, poisoning: {steps: 100}}
