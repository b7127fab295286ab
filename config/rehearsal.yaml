# A little of every kind of job in `paper`, on its models and data. It finds faults early, and its
# records give `layerwise plan` and the Slurm requests your hardware's speed and memory.
extends: paper
scale: A rehearsal, far too brief for any number to mean something.

geometry: {points: 1000}

text:
  datasets:
    AGNEWS: &few {train_size: 1500}
    IMDB: *few
    YELP: *few
    SST-2: *few
    QQP: *few
    QNLI: *few
    RTE: *few
    HH-RLHF: *few
  classifiers:
    bert_agnews: &once {fine_tuning: {epochs: 1}}
    roberta_imdb: {examples: 32}
    roberta_yelp: *once
    bert_advbench: &filter {<<: *once, examples: 8}
    roberta_hh: *filter
    distilbert_unpunctuated: *filter
  defences:
    ASCC: &epoch {epochs: 1}
    FreeLB++: *epoch
    SAFER: *epoch
    RSMI: *epoch
    TMD: {epochs: 30}
    Swaps: {epochs: 1, texts: 640}
  seeds: [0]
  examples: 8

ensembles:
  datasets:
    # 200 steps, so that both kinds of clip event occur.
    CIFAR-10: {train_size: 26000}
    CIFAR-100: {train_size: 26000}
  setups:
    plain: &brief {epochs: 1, snapshots: []}
    mixed: *brief
    resnet_10: *brief
    dla_10: *brief
    dla_100: *brief
    vgg: *brief
  transformers:
    ViT: &probe {train_size: 1000}
    DeiT: *probe
  attacks:
    AutoAttack 2/255: {examples: 100}
    AutoAttack 8/255: {examples: 100}
  seeds: [1]
  examples: 500

decoders:
  prompts:
    projected: &requests {size: 2}
    requests: *requests
    mt_bench: {size: 8}
  training: {rounds: 2}
  attacks:
    gcg: {steps: 20}
    pair: {rounds: 1}
  mt_bench_tokens: 128

targets:
  smaat_fig1: null
  smaat_fig2: null
  smaat_fig4: {classifiers: [bert_agnews, roberta_imdb, roberta_yelp], image_points: 1000}
  smaat_fig5:
    decoders: null
    encoders: {layers: [6], radii: [0.1], variants: {SGD: {epochs: 2}, Adam: null}}
    images: {layers: [5], radii: [0.1], learning_rates: [0.01]}
  smaat_fig6: {layers: [8], radii: [3]}
  smaat_table1:
    classifiers: [bert_agnews]
    methods: [Standard, ASCC, FreeLB++, SAFER, TMD, RSMI, SMAAT, Swaps, Scaled]
    window_keeps: []
  smaat_table2: {texts: 320, repeats: 1}
  smaat_table3: {classifiers: [bert_advbench, roberta_hh, distilbert_unpunctuated], methods: [Standard]}
  smaat_table4:
    train_size: 3000
    test_size: 500
    corpus_size: 50000
    shards: 1
    methods: {Standard: *epoch, FreeLB++: *epoch, SMAAT: *epoch}
    passages: [10]
    poisoning: {steps: 50}
  smaat_table5:
    classifiers: [bert_sst2, roberta_qqp, bert_qnli, roberta_rte]
    methods: [Standard]
    grids: null
  smaat_table6: null
  lotos_fig1: null
  lotos_fig2: {methods: [LOTOS]}
  lotos_fig3: null
  lotos_fig4: {methods: [LOTOS], attacks: [Linf 2/255], final_attacks: ["authors'"]}
  lotos_fig5: null
  lotos_table1: {setups: [dla_100], methods: [LOTOS], attacks: [Linf 2/255, AutoAttack 2/255, "authors'"]}
  lotos_table2: null
  lotos_table3: {methods: [TRS+LOTOS, DVERGE+LOTOS], attacks: [Linf 2/255]}
  lotos_table4: {setups: [resnet_10], steps: 5}
  claims: null
