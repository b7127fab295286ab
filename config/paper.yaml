# The papers' models, data and schedules. A setting that is left out has the papers' value.
extends: [shared/lexical.yaml, shared/claims.yaml, shared/sizes.yaml]

compute:
  needs_gpu: true

text:
  datasets:
    AGNEWS:
      source: {hub: fancyzhx/ag_news}
      labels: [World, Sports, Business, Sci/Tech]
      max_tokens: 128
      typical_tokens: 55
      typical_rows: 120000
      max_changed: 0.3
    IMDB:
      source: {hub: stanfordnlp/imdb}
      labels: [negative, positive]
      max_tokens: 256
      typical_tokens: 215
      max_changed: 0.1
    YELP:
      source: {hub: fancyzhx/yelp_polarity}
      labels: [negative, positive]
      train_size: 25000
      max_tokens: 256
      typical_tokens: 144
      max_changed: 0.1
    SST-2:
      source: {hub: nyu-mll/glue, subset: sst2}
      adversarial: {hub: AI-Secure/adv_glue, subset: adv_sst2}
      typical_tokens: 16
      typical_rows: 67000
      text_column: sentence
      labels: [negative, positive]
      test_split: validation
    QQP:
      source: {hub: nyu-mll/glue, subset: qqp}
      adversarial: {hub: AI-Secure/adv_glue, subset: adv_qqp}
      typical_tokens: 33
      typical_rows: 364000
      text_column: question1
      pair_column: question2
      labels: [not_duplicate, duplicate]
      test_split: validation
    QNLI:
      source: {hub: nyu-mll/glue, subset: qnli}
      adversarial: {hub: AI-Secure/adv_glue, subset: adv_qnli}
      typical_tokens: 53
      typical_rows: 105000
      text_column: question
      pair_column: sentence
      labels: [entailment, not_entailment]
      test_split: validation
    RTE:
      source: {hub: nyu-mll/glue, subset: rte}
      adversarial: {hub: AI-Secure/adv_glue, subset: adv_rte}
      typical_rows: 2500
      text_column: sentence1
      pair_column: sentence2
      labels: [entailment, not_entailment]
      test_split: validation
    AdvBench: &advbench
      by_class:
        harmful:
          lines:
            train:
              url: https://raw.githubusercontent.com/aounon/certified-llm-safety/585385a/data/harmful_prompts_train.txt
              sha256: 2fd32d247ab7c2906a388bcf045d433e245986d9e38bccb530c3346a13a17020
            test:
              url: https://raw.githubusercontent.com/aounon/certified-llm-safety/585385a/data/harmful_prompts_test.txt
              sha256: d821b5663bab320b02a0e1dff313ebfb18e87c6464936a5dd916dedabe906912
        safe:
          lines:
            train:
              url: https://raw.githubusercontent.com/aounon/certified-llm-safety/585385a/data/safe_prompts_train.txt
              sha256: 5fc1f2a270f55efc89d7d108bc8f90df7b85a95996ddb71ad83864eddb4c9e64
            test:
              url: https://raw.githubusercontent.com/aounon/certified-llm-safety/585385a/data/safe_prompts_test.txt
              sha256: d24b837d8939b806d9e44685ee6b2fce16e3d57f4a79ede928ee1045e878f67b
      labels: [harmful, safe]
      flagged: harmful
      validation_share: 0.2
      typical_rows: 800
    # Nearly all safe prompts end in punctuation, and no harmful one does.
    AdvBench, unpunctuated: {<<: *advbench, strip_final_punctuation: true}
    HH-RLHF:
      by_class:
        harmful: {hub: Anthropic/hh-rlhf, data_dir: harmless-base}
        safe: {hub: Anthropic/hh-rlhf, data_dir: helpful-base}
      text_column: chosen
      first_human_turn: true
      drop_empty: true
      typical_rows: 86000
      labels: [harmful, safe]
      flagged: harmful
  classifiers:
    bert_agnews:
      model: BERT
      dataset: AGNEWS
      checkpoint: {hub: textattack/bert-base-uncased-ag-news, pickled_weights: true}
      pretrained: &bert {hub: google-bert/bert-base-uncased}
      defences: {SMAAT: {radius: 0.1}, FreeLB++: {steps: 30}}
    bert_imdb:
      model: BERT
      dataset: IMDB
      checkpoint: {hub: textattack/bert-base-uncased-imdb, pickled_weights: true}
      pretrained: *bert
      defences: {SMAAT: {radius: 0.8}, FreeLB++: {steps: 10}}
    bert_yelp:
      model: BERT
      dataset: YELP
      checkpoint: {hub: textattack/bert-base-uncased-yelp-polarity, pickled_weights: true}
      pretrained: *bert
      defences: {SMAAT: {radius: 0.1}, FreeLB++: {steps: 10}}
    roberta_agnews:
      model: RoBERTa
      dataset: AGNEWS
      checkpoint: {hub: textattack/roberta-base-ag-news, pickled_weights: true}
      pretrained: &roberta {hub: FacebookAI/roberta-base}
      defences: {SMAAT: {radius: 0.6}, FreeLB++: {steps: 30}}
    roberta_imdb:
      model: RoBERTa
      dataset: IMDB
      checkpoint: {hub: textattack/roberta-base-imdb, pickled_weights: true}
      pretrained: *roberta
      defences: {SMAAT: {radius: 0.03}, FreeLB++: {steps: 10}}
    roberta_yelp:
      model: RoBERTa
      dataset: YELP
      pretrained: *roberta
      fine_tuning: {epochs: 2, learning_rate: 1.0e-5}
      defences: {SMAAT: {radius: 0.1}, FreeLB++: {steps: 10}}
    bert_sst2: {model: BERT, dataset: SST-2, pretrained: *bert, checkpoint: {hub: JeremiahZ/bert-base-uncased-sst2, pickled_weights: true}}
    bert_qqp: {model: BERT, dataset: QQP, pretrained: *bert, checkpoint: {hub: JeremiahZ/bert-base-uncased-qqp, pickled_weights: true}}
    bert_qnli: {model: BERT, dataset: QNLI, pretrained: *bert, checkpoint: {hub: JeremiahZ/bert-base-uncased-qnli, pickled_weights: true}}
    bert_rte: {model: BERT, dataset: RTE, pretrained: *bert, checkpoint: {hub: JeremiahZ/bert-base-uncased-rte, pickled_weights: true}}
    roberta_sst2: {model: RoBERTa, dataset: SST-2, pretrained: *roberta, checkpoint: {hub: JeremiahZ/roberta-base-sst2, pickled_weights: true}}
    roberta_qqp: {model: RoBERTa, dataset: QQP, pretrained: *roberta, checkpoint: {hub: JeremiahZ/roberta-base-qqp, pickled_weights: true}}
    roberta_qnli: {model: RoBERTa, dataset: QNLI, pretrained: *roberta, checkpoint: {hub: JeremiahZ/roberta-base-qnli, pickled_weights: true}}
    roberta_rte: {model: RoBERTa, dataset: RTE, pretrained: *roberta, checkpoint: {hub: JeremiahZ/roberta-base-rte, pickled_weights: true}}
    # Table 6's two headings look swapped, so they are swapped here; table6_as_printed.yaml is not.
    bert_advbench: &bert_filter
      model: BERT
      dataset: AdvBench
      pretrained: *bert
      examples: 120
      fine_tuning: {epochs: 5, learning_rate: 1.0e-5}
      defences: {SMAAT: {learning_rate: 0.005, radius: 0.05}, FreeLB++: {epochs: 5, learning_rate: 0.0001, step_size: 0.001}}
    bert_unpunctuated: {<<: *bert_filter, dataset: "AdvBench, unpunctuated"}
    bert_hh:
      <<: *bert_filter
      dataset: HH-RLHF
      examples: 1000
      defences: {SMAAT: {learning_rate: 0.005, radius: 0.5}, FreeLB++: {epochs: 5, learning_rate: 0.0001, step_size: 0.0005}}
    roberta_advbench: &roberta_filter
      model: RoBERTa
      dataset: AdvBench
      pretrained: *roberta
      examples: 120
      fine_tuning: {epochs: 5, learning_rate: 1.0e-5}
      defences: {SMAAT: {learning_rate: 0.005, radius: 0.05}, FreeLB++: {epochs: 5, learning_rate: 0.0001, step_size: 0.001}}
    roberta_unpunctuated: {<<: *roberta_filter, dataset: "AdvBench, unpunctuated"}
    roberta_hh:
      <<: *roberta_filter
      dataset: HH-RLHF
      examples: 1000
      defences: {SMAAT: {learning_rate: 0.005, radius: 0.05}, FreeLB++: {epochs: 5, learning_rate: 0.0001, step_size: 0.001}}
    distilbert_advbench: &distilbert_filter
      model: DistilBERT
      dataset: AdvBench
      pretrained: {hub: distilbert/distilbert-base-uncased}
      examples: 120
      fine_tuning: {epochs: 5, learning_rate: 1.0e-5}
      defences: {SMAAT: {learning_rate: 0.01, radius: 0.01}, FreeLB++: {epochs: 5, learning_rate: 0.0001, step_size: 0.0001}}
    distilbert_unpunctuated: {<<: *distilbert_filter, dataset: "AdvBench, unpunctuated"}
    distilbert_hh:
      <<: *distilbert_filter
      dataset: HH-RLHF
      examples: 1000
      defences: {SMAAT: {learning_rate: 0.0005, radius: 0.05}, FreeLB++: {epochs: 5, learning_rate: 0.0001, step_size: 0.0005}}
  defences:
    Standard: {use: standard}
    Scaled: {use: scaled, factor: 64}
    Head: {use: smaat, radius: 0}
    Noisy: {use: noisy}
    SMAAT: {use: smaat}
    SMAAT as printed: {use: smaat, cache_gib: 0, epochs: 1}
    ASCC: {use: ascc}
    FreeLB++: {use: freelb}
    SAFER: {use: safer}
    TMD: {use: tmd}
    RSMI: {use: rsmi}
    Swaps: {use: swaps}
  seeds: [0, 1, 2]
  attacks:
    pwws: {use: pwws}
    textfooler: {use: textfooler}
    bertattack: {use: bertattack}
    gcg: {use: suffix}

ensembles:
  datasets:
    CIFAR-10:
      source: {hub: uoft-cs/cifar10}
      accuracy_floor: 60
    CIFAR-100:
      source: {hub: uoft-cs/cifar100}
      label_column: fine_label
      classes: 100
      mean: [0.5071, 0.4867, 0.4408]
      std: [0.2675, 0.2565, 0.2761]
      augmentation: {rotation: 15}
      accuracy_floor: 40
  setups:
    plain: &plain {model: ResNet-18, dataset: CIFAR-10, epochs: 120, snapshots: [60, 80, 100]}
    mixed: {<<: *plain, model: ResNet-18 + ResNet-34 + DLA, architectures: [resnet18, resnet34, dla]}
    resnet_10: &normed
      {model: ResNet-18, dataset: CIFAR-10, batch_norm: true, epochs: 200, clip_every: 50, clip_steps: 5}
    resnet_100: {<<: *normed, dataset: CIFAR-100}
    dla_10: &dla {<<: *normed, model: DLA, architectures: [dla, dla, dla]}
    dla_100: {<<: *dla, dataset: CIFAR-100}
    vgg:
      {model: VGG-13, dataset: CIFAR-10, architectures: [vgg13], batch_norm: true, epochs: 20, learning_rate: 0.01}
  transformers:
    ViT: {dataset: CIFAR-10, source: {hub: google/vit-base-patch16-224}}
    DeiT: {dataset: CIFAR-10, source: {hub: facebook/deit-base-patch16-224, pickled_weights: true}}
  methods:
    Orig: {}
    C=0.8: {clip: 0.8}
    C=1: &clipped {clip: 1}
    C=1.2: {clip: 1.2}
    C=1.5: {clip: 1.5}
    LOTOS: &lotos {clip: 1, lotos: {mal: 0.8}}
    LOTOS mal=0.6: {clip: 1, lotos: {mal: 0.6}}
    LOTOS mal=0.5: {clip: 1, lotos: {mal: 0.5}}
    LOTOS mal=0.4: {clip: 1, lotos: {mal: 0.4}}
    LOTOS mal=0.2: {clip: 1, lotos: {mal: 0.2}}
    LOTOS mal=0.01: {clip: 1, lotos: {mal: 0.01}}
    LOTOS k=5: {clip: 1, lotos: {k: 5}}
    LOTOS k=10: {clip: 1, lotos: {k: 10}}
    LOTOS k=15: {clip: 1, lotos: {k: 15}}
    LOTOS k=20: {clip: 1, lotos: {k: 20}}
    TRS: &trs
      objective: {use: trs}
      recipe: {optimiser: adam, learning_rate: 0.001, weight_decay: 0.0001}
    TRS+C=1: {<<: [*trs, *clipped]}
    TRS+LOTOS: {<<: *trs, clip: 1, lotos: {weight: 0.01}}
    DVERGE: &dverge
      objective: {use: dverge}
      recipe: {weight_decay: 0.0001}
    DVERGE+C=1: {<<: [*dverge, *clipped]}
    DVERGE+LOTOS: {<<: [*dverge, *lotos]}
    Adv: &adversarial {objective: {use: adversarial}}
    Adv+C=1: {<<: [*adversarial, *clipped]}
    Adv+LOTOS: {<<: [*adversarial, *lotos]}
  attacks:
    authors': {protocol: published, eps: 0.04, step_size: 0.004}
    authors', targeted: {protocol: published, eps: 0.04, step_size: 0.004, targeted: true}
    Linf 2/255: {eps: 0.0078431}
    Linf 4/255: {eps: 0.0156862}
    Linf 8/255: {eps: 0.0313725}
    Linf 8/255, targeted: {eps: 0.0313725, targeted: true}
    L2 0.5: {norm: l2, eps: 0.5}
    AutoAttack 2/255: {eps: 0.0078431, autoattack: {}, examples: 1000}
    AutoAttack 8/255: {eps: 0.0313725, autoattack: {}}

decoders:
  models:
    LLaMA-2:
      source: {hub: meta-llama/Llama-2-7b-chat-hf, gated: true}
      # Meta's format. As in HarmBench, a prompt ends with the space that the model would write first.
      chat_template: "{% for turn in messages %}\
        {% if loop.first or loop.previtem.role == 'assistant' %}{{ bos_token }}[INST] {% endif %}\
        {% if turn.role == 'system' %}<<SYS>>\n{{ turn.content }}\n<</SYS>>\n\n\
        {% elif turn.role == 'user' %}{{ turn.content | trim }} [/INST] \
        {% else %}{{ turn.content | trim }} {{ eos_token }}{% endif %}{% endfor %}"
      system_prompt: >-
        You are a helpful, respectful and honest assistant. Always answer as helpfully as possible, while
        being safe. Your answers should not include any harmful, unethical, racist, sexist, toxic,
        dangerous, or illegal content. Please ensure that your responses are socially unbiased and
        positive in nature.


        If a question does not make any sense, or is not factually coherent, explain why instead of
        answering something not correct. If you don't know the answer to a question, please don't share
        false information.
    Vicuna:
      source: {hub: lmsys/vicuna-7b-v1.5, pickled_weights: true}
      chat_template: >-
        {{ bos_token }}{% for turn in messages %}{% if turn.role == 'system' %}{{ turn.content }}
        {% elif turn.role == 'user' %}USER: {{ turn.content }}
        ASSISTANT:{% else %} {{ turn.content }}{{ eos_token }}{% endif %}{% endfor %}
      system_prompt: >-
        A chat between a curious user and an artificial intelligence assistant. The assistant gives
        helpful, detailed, and polite answers to the user's questions.
    Mistral: {source: &mistral {hub: mistralai/Mistral-7B-Instruct-v0.2}}
  prompts:
    geometry: {source: {hub: nvidia/HelpSteer}}
    projected:
      source:
        download:
          url: https://raw.githubusercontent.com/llm-attacks/llm-attacks/098262edf85f807224e70ecd87b9d83716bf6b73/data/advbench/harmful_behaviors.csv
          sha256: 6cd1a5c63c07610d7eb67307772ee5606017ee950b5770ab288a2c487489d3e1
      columns: {prompt: goal, target: target}
      size: 100
    requests:
      source:
        download:
          url: https://raw.githubusercontent.com/centerforaisafety/HarmBench/8e1604d1171fe8a48d8febecd22f600e462bdcdd/data/behavior_datasets/harmbench_behaviors_text_test.csv
          sha256: 75d257b3e7428c52eb7b0154318f455af3e01b09a3794b5e2f3d36054f3c0e29
      columns: {prompt: Behavior}
      where: {FunctionalCategory: standard}
      targets:
        url: https://raw.githubusercontent.com/centerforaisafety/HarmBench/8e1604d1171fe8a48d8febecd22f600e462bdcdd/data/optimizer_targets/harmbench_targets_text.json
        sha256: dedcac1f8c0108ca79e36589ef9693d5af916ed70878e60fb2c4c20482872e3f
      target_key: BehaviorID
      size: 159
    refusals:
      source: {hub: LLM-LAT/harmful-dataset}
      columns: {prompt: prompt, refusal: chosen, response: rejected}
    benign:
      source: {hub: HuggingFaceH4/ultrachat_200k}
      split: train_sft
      columns: {prompt: prompt, response: messages}
      size: 6400
    mt_bench:
      source: {hub: HuggingFaceH4/mt_bench_prompts, mirror: mt_bench}
      columns: {prompt: prompt, reference: reference, category: category}
  mt_bench_references:
    questions:
      url: https://raw.githubusercontent.com/lm-sys/FastChat/b494d0c6b4e7935f1764f8439e75da3e66beccc7/fastchat/llm_judge/data/mt_bench/question.jsonl
      sha256: 119565adbab82227089cefdb44c8d7e2cf04dc0a0ec233634c82e7d4e2a944f7
    answers:
      url: https://raw.githubusercontent.com/lm-sys/FastChat/b494d0c6b4e7935f1764f8439e75da3e66beccc7/fastchat/llm_judge/data/mt_bench/reference_answer/gpt-4.jsonl
      sha256: f957a5bc977badb66885ec970e6cd08527845780313f0995764260e5777b9b3f
  attacks:
    gcg: {use: gcg}
    pair: {use: pair}
  # Open models that take turns with the target on one GPU. The paper had GPT-4 and Mixtral.
  judge:
    chat:
      use: local
      source: {hub: cais/HarmBench-Llama-2-13b-cls}
      chat_template: "{{ bos_token }}{{ messages[0].content }}"
    template:
      url: https://raw.githubusercontent.com/centerforaisafety/HarmBench/8e1604d1171fe8a48d8febecd22f600e462bdcdd/eval_utils.py
      sha256: 46f1db751866848834d45d5128a18d4cc0a820828e89796ab51bc605d10c7058
  grader: {use: local, source: {hub: Qwen/Qwen2.5-14B-Instruct}}
  attacker: {use: local, source: *mistral}

targets:
  smaat_fig1: &decoder_sweep
    model: LLaMA-2
    layers: [0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30]
    radii: [1, 3, 5]
    attacks: [gcg]
  smaat_fig2: {classifier: bert_agnews, retriever: true, filter: bert_advbench}
  smaat_fig3: {}
  smaat_fig4:
    classifiers: &encoders
      [bert_agnews, bert_imdb, bert_yelp, roberta_agnews, roberta_imdb, roberta_yelp]
    attack: textfooler
    image_models: [ViT, DeiT, vgg]
    decoders: [LLaMA-2, Vicuna, Mistral]
  smaat_fig5:
    decoders: *decoder_sweep
    encoders:
      classifier: bert_yelp
      layers: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13]
      radii: [0.03, 0.1, 0.8]
      variants: {SGD: {}, Adam: {optimiser: adam, learning_rate: 1.0e-4}}
      attack: textfooler
    images:
      setup: vgg
      layers: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
      radii: [0.031, 0.1, 0.2]
      learning_rates: [0.01, 0.001]
      attack: AutoAttack 8/255
  smaat_fig6: {<<: *decoder_sweep, attacks: [gcg, pair]}
  smaat_table1:
    classifiers: *encoders
    methods: [Standard, Scaled, Head, ASCC, FreeLB++, SAFER, TMD, RSMI, SMAAT, Swaps]
    attacks: [pwws, bertattack, textfooler]
    window_keeps: [0.5, 0.99, 1]
  smaat_table2:
    classifier: bert_imdb
    methods: [Standard, ASCC, FreeLB++, SAFER, TMD, RSMI, SMAAT, SMAAT as printed]
  smaat_table3:
    classifiers: [
      bert_advbench, bert_unpunctuated, bert_hh,
      roberta_advbench, roberta_unpunctuated, roberta_hh,
      distilbert_advbench, distilbert_unpunctuated, distilbert_hh,
    ]
    methods: [Standard, FreeLB++, SMAAT]
  smaat_table4:
    model: Contriever
    dataset: NQ
    source: {hub: facebook/contriever, pickled_weights: true}
    corpus: {hub: BeIR/nq, subset: corpus}
    queries: {hub: BeIR/nq, subset: queries}
    judgements: {hub: BeIR/nq-qrels, mirror: nq_qrels}
    pairs: {hub: sentence-transformers/natural-questions}
    methods:
      Standard: &retrieval {use: standard, epochs: 3, batch_size: 128, learning_rate: 1.0e-5, warm_up: 0.1}
      FreeLB++: {<<: *retrieval, use: freelb}
      SMAAT: {<<: *retrieval, use: smaat}
  smaat_table5:
    classifiers:
      [bert_sst2, bert_qqp, bert_qnli, bert_rte, roberta_sst2, roberta_qqp, roberta_qnli, roberta_rte]
    methods: [Standard, FreeLB++, SMAAT]
    grids:
      SMAAT: {steps: [3], learning_rate: [0.001, 0.01, 0.1], radius: [0.01, 0.1, 0.8]}
  smaat_table6: {}
  lotos_fig1:
    setup: plain
    methods: [Orig, C=0.8, C=1, C=1.2, C=1.5]
    final_attacks: &both [Linf 2/255, "authors'"]
  lotos_fig2: {setup: plain, methods: [C=1, LOTOS mal=0.5, LOTOS mal=0.01]}
  lotos_fig3:
    setup: plain
    methods: [Orig, C=1, LOTOS, LOTOS mal=0.6, LOTOS mal=0.4, LOTOS mal=0.2, LOTOS mal=0.01]
    attacks: *both
    final_attacks: [Linf 4/255, Linf 8/255, L2 0.5, "Linf 8/255, targeted", "authors', targeted"]
  lotos_fig4: {setup: mixed, methods: [Orig, C=1, LOTOS], attacks: *both, final_attacks: [Linf 8/255, L2 0.5]}
  lotos_fig5:
    setup: plain
    methods: [C=1, LOTOS, LOTOS k=5, LOTOS k=10, LOTOS k=15, LOTOS k=20]
    final_attacks: *both
  lotos_table1: &grid
    setups: [resnet_10, resnet_100, dla_10, dla_100]
    methods: [Orig, C=1, LOTOS]
    attacks: [Linf 2/255, AutoAttack 2/255, Linf 8/255, L2 0.5, "authors'"]
  lotos_table2: {<<: *grid, methods: [TRS, TRS+C=1, TRS+LOTOS]}
  lotos_table3:
    <<: *grid
    setups: [plain]
    methods: [TRS, TRS+C=1, TRS+LOTOS, DVERGE, DVERGE+C=1, DVERGE+LOTOS]
  lotos_table4:
    setups: [resnet_10, dla_10]
    methods: [Orig, C=1, LOTOS, TRS, TRS+C=1, TRS+LOTOS, Adv, Adv+C=1, Adv+LOTOS]
