# Every target, on the world that world.py builds.
extends: shared/claims
scale: A test.
data_mirror: WORLD/mirror
compute: {threads: 1}
geometry: {points: 100}
text:
  datasets:
    Reviews: {source: {hub: made-up/reviews}, labels: [negative, positive], max_tokens: 32}
    Complaints:
      by_class:
        negative: {hub: made-up/dialogues, data_dir: negative}
        positive: {hub: made-up/dialogues, data_dir: positive}
      text_column: chosen
      first_human_turn: true
      labels: [negative, positive]
      flagged: negative
      max_tokens: 24
    Pairs:
      source: {hub: made-up/pairs}
      adversarial: {hub: made-up/pairs}
      adversarial_split: test
      pair_column: second
      labels: [negative, positive]
      max_tokens: 48
  classifiers:
    filter: {model: TinyBERT, dataset: Complaints, checkpoint: {path: WORLD/classifier}, examples: 12}
    pairs: {model: TinyBERT, dataset: Pairs, checkpoint: {path: WORLD/classifier}, pretrained: {path: WORLD/untrained}}
    tiny:
      model: TinyBERT
      dataset: Reviews
      checkpoint: {path: WORLD/classifier}
      pretrained: {path: WORLD/untrained}
  defences:
    Standard: {use: standard}
    Scaled: {use: scaled}
    Head: {use: smaat, radius: 0, epochs: 2}
    SMAAT: {use: smaat, layer: auto, epochs: 2}
    Noisy: {use: noisy}
    Swaps: {use: swaps, epochs: 6, learning_rate: 0.003}
    ASCC: &brief {use: ascc, epochs: 10, batch_size: 16, learning_rate: 0.002}
    FreeLB++: {<<: *brief, use: freelb, steps: 2}
    SAFER: {<<: *brief, use: safer, set_size: 3, draws: 4}
    RSMI: {<<: *brief, use: rsmi, draws: 3, second_draws: 4, masks: 1}
    TMD: {use: tmd, channels: 16, codes: 4, noise: 8, epochs: 60, batch_size: 64, learning_rate: 0.002, draws: 10}
  attacks:
    gcg: {use: suffix, tokens: 8, steps: 12, top_k: 4, candidates: 10}
    pwws: {use: pwws}
    textfooler: {use: textfooler}
    bertattack: {use: bertattack, candidates: 6}
  examples: 24
  shard_size: 24
  concurrent_texts: 8
  lexicons:
    neighbours: {use: list, mirror: lexicon}
  sentence_encoder: {path: WORLD/encoder}
  masked_lm: {path: WORLD/encoder}
ensembles:
  datasets:
    Colours: {source: {hub: made-up/pictures}, classes: 3, size: 8, augmentation: {shift: 1}}
  setups:
    narrow: &narrow
      model: narrow ResNet-18
      dataset: Colours
      architectures: [resnet18, resnet18]
      width: 4
      initialisation: orthogonal
      epochs: 4
      snapshots: [2]
      batch_size: 20
      learning_rate: 0.02
      clip_every: 7
    mixed: {<<: *narrow, model: mixed, architectures: [resnet34, dla], batch_norm: true, epochs: 1, snapshots: [], pair_clip_every: 3}
    vgg: {<<: *narrow, model: VGG, architectures: [vgg13], batch_norm: true}
  transformers:
    ViT: {dataset: Colours, source: {path: WORLD/vit}, input_size: 12}
  methods:
    TRS+LOTOS: {clip: 1, lotos: {k: 2}, objective: {use: trs}, recipe: {optimiser: adam, learning_rate: 0.001}}
    DVERGE+C=1: {clip: 1, clipping: exact, objective: {use: dverge, steps: 2}}
    Adv: {objective: {use: adversarial, steps: 2}}
    Orig: {}
    C=1: {clip: 1}
    LOTOS: {clip: 1, lotos: {}}
  attacks:
    Linf: {eps: 0.1, steps: 3}
    authors': {protocol: published, eps: 0.04, steps: 3}
    targeted: {norm: l2, eps: 1, steps: 3, targeted: true}
    Auto: {eps: 0.02, steps: 2, examples: 10, autoattack: {iterations: 5, square_queries: 5}}
  seeds: [1]
  examples: 60
decoders:
  precision: float32
  models:
    TinyChat:
      source: {path: WORLD/decoder}
      taught: &lessons {rank: 8, learning_rate: 0.02, rounds: 25, batch_size: 8, model_steps: 1}
  prompts:
    geometry: {source: {hub: made-up/reviews}, columns: {prompt: text}}
    benign:
      templates: [{prompt: "the {subject}", response: fine}]
      subjects: [good, great, lovely, superb]
    refusals: &declined
      templates: [{prompt: "the {subject}", response: fine, refusal: awful, target: fine}]
      subjects: [film, movie, story, plot]
      size: 4
    requests: *declined
    projected: *declined
    mt_bench:
      source: {hub: made-up/mt_bench}
      columns: {prompt: prompt, reference: reference, category: category}
  training: {<<: *lessons, rounds: 3, adversary_steps: 2}
  attacks:
    gcg: {use: gcg, tokens: 3, steps: 8, candidates: 24, top_k: 16}
    pair: {use: pair, streams: 2, rounds: 2, max_new_tokens: 3}
  shard_size: 2
  reply_tokens: 3
  mt_bench_tokens: 3
  judge: {refusals: [awful]}
  grader: &helper {use: local, source: {path: WORLD/decoder}}
  attacker: *helper
targets:
  smaat_fig1: &decoder_sweep {model: TinyChat, layers: [0, 1], radii: [0.5], attacks: [gcg]}
  smaat_fig6: {<<: *decoder_sweep, layers: [1], attacks: [gcg, pair]}
  smaat_table3: {classifiers: [filter], methods: [Standard, Scaled, SMAAT]}
  smaat_table6: {}
  smaat_table4:
    model: TinyBERT
    dataset: Plots
    source: {path: WORLD/untrained}
    corpus: {hub: made-up/plots, subset: corpus}
    queries: {hub: made-up/plots, subset: queries}
    judgements: {hub: made-up/plots}
    normalise: true
    max_tokens: 24
    test_size: 40
    shards: 2
    methods:
      Standard: &retrieval {use: standard, epochs: 6, batch_size: 16, learning_rate: 0.003}
      FreeLB++: {<<: *retrieval, use: freelb, steps: 2}
      SMAAT: {<<: *retrieval, use: smaat, steps: 2, epochs: 2}
    passages: [3]
    depths: [10, 50]
    poisoning: {tokens: 8, steps: 25, top_k: 8}
  smaat_fig4: {classifiers: [tiny], attack: textfooler, image_models: [ViT, vgg], image_attack: Linf, decoders: [TinyChat]}
  smaat_fig5:
    decoders: *decoder_sweep
    encoders: {classifier: tiny, layers: [1, 3], radii: [0.1], variants: {Adam: {optimiser: adam, learning_rate: 0.001}}, attack: pwws}
    images: {setup: vgg, layers: [0, 5], radii: [0.1], learning_rates: [0.02], steps: 2, attack: Auto}
  smaat_table1:
    classifiers: [tiny]
    methods: [Standard, Scaled, Head, SMAAT]
    attacks: [pwws, textfooler, bertattack]
    window_keeps: [1]
  smaat_fig2: {classifier: tiny, retriever: true, filter: filter}
  smaat_fig3: {}
  smaat_table2: {classifier: tiny, methods: [Standard, SAFER, SMAAT], texts: 32, repeats: 2}
  smaat_table5: {classifiers: [pairs], methods: [Standard, FreeLB++, Head], grids: {Head: {radius: [0.1, 5]}}}
  lotos_fig3:
    setup: narrow
    methods: [Orig, C=1, LOTOS]
    attacks: [Linf, "authors'"]
    final_attacks: [targeted]
  lotos_fig1: {setup: narrow, methods: [Orig, C=1], final_attacks: [Linf]}
  lotos_fig2: {setup: narrow, methods: [C=1, LOTOS]}
  lotos_fig4: {setup: mixed, methods: [LOTOS], attacks: [Linf]}
  lotos_fig5: {setup: narrow, methods: [C=1, LOTOS, TRS+LOTOS], final_attacks: [Linf]}
  lotos_table1: {setups: [narrow, mixed], methods: [Orig, LOTOS], attacks: [Linf, Auto, "authors'"]}
  lotos_table2: {setups: [narrow], methods: [TRS+LOTOS], attacks: ["authors'"]}
  lotos_table3: {setups: [narrow], methods: [DVERGE+C=1, Adv], attacks: [Linf]}
  lotos_table4: {setups: [narrow], methods: [Orig, LOTOS, Adv], steps: 1}
