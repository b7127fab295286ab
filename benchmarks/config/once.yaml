# A job of every stage, on data that the small study makes little or no use of.
extends: small
geometry: {points: 200}

text:
  datasets:
    YELP: {train_size: 400, max_tokens: 128}
    SMS spam (stand-in): {train_size: 300}
  classifiers:
    tiny_yelp:
      model: BERT-tiny
      dataset: YELP
      pretrained: {hub: google/bert_uncased_L-2_H-128_A-2}
      fine_tuning: {epochs: 2, learning_rate: 3.0e-4, batch_size: 16}
    tiny_spam: {examples: 3}
  defences:
    Swaps: {epochs: 1}
  examples: 3

ensembles:
  datasets:
    CIFAR-100: {train_size: 400, size: 32}
  setups:
    briefest: {dataset: CIFAR-100}
  examples: 40

decoders:
  models:
    SmolLM2 (declines fruit): {taught: null}
  prompts:
    mt_bench: {size: 2}
  training: {rounds: 1}
  attacks:
    gcg: {steps: 1}

targets:
  smaat_fig1: {layers: [14]}
  smaat_fig4: {classifiers: [tiny_yelp], image_models: [briefest], image_points: 40, decoders: []}
  smaat_table1: {classifiers: [tiny_yelp], methods: [Standard, SMAAT], attacks: [textfooler], window_keeps: []}
  smaat_table3: {classifiers: [tiny_spam], methods: [Standard]}
  smaat_table4:
    train_size: 70
    test_size: 50
    methods: {FreeLB++: null, SMAAT: null}
    passages: [4]
    poisoning: {steps: 10}
  lotos_fig3: {setup: briefest, methods: [LOTOS], attacks: [Linf 2/255], final_attacks: []}
  lotos_table3: {methods: [LOTOS], attacks: [Linf 2/255]}
  smaat_fig2: null
  smaat_fig3: null
  smaat_fig5: null
  smaat_fig6: null
  smaat_table2: null
  smaat_table5: null
  smaat_table6: null
  lotos_fig1: null
  lotos_fig2: null
  lotos_fig4: null
  lotos_fig5: null
  lotos_table1: null
  lotos_table2: null
  lotos_table4: null
