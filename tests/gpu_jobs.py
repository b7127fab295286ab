"""A job of every kind that asks for a GPU, each as small as still takes its CUDA branches."""

from layerwise.experiments.ensembles.plan import EnsembleRuns
from layerwise.experiments.text.plan import ClassifierRuns

BRIEF = {"epochs": 1, "batch_size": 64}
STUDY = {
    "name": "gpu",
    "text": {
        "precision": "float32",
        "examples": 4,
        "concurrent_texts": 3,
        "defences": {
            **dict.fromkeys(("ASCC", "FreeLB++", "SAFER"), BRIEF),
            "SMAAT": {"layer": "last", "epochs": 1, "optimiser": "adam", "learning_rate": 1e-3},
            "Deep SMAAT": {"use": "smaat", "layer": 1, "steps": 2, "epochs": 2, "batch_size": 64},
            "Swaps": {"epochs": 1, "texts": 32},
            "TMD": {"epochs": 1},
            # A GPU's batches are not a CPU's, so noise would fall on other texts.
            "RSMI": BRIEF | {"noise": 0, "top": 1, "alpha": 1},
        },
        "attacks": {
            "gcg": {"steps": 3},
            "stock": {"engine": "textattack", "recipe": "PWWSRen2019"},
            "like stock": {"use": "pwws", "family": "textattack"},
        },
    },
    "ensembles": {
        "precision": "float32",
        "examples": 20,
        "setups": {
            # In the second epoch, graphs are replayed after a short batch that none can hold.
            "narrow": {"epochs": 2, "snapshots": [1], "clip_every": 6, "learning_rate": 0.002},
            "mixed": {"architectures": ["vgg13", "vgg13"], "learning_rate": 0.0002},
            "dla": {
                "model": "DLA",
                "dataset": "Colours",
                "architectures": ["dla"],
                "width": 4,
                "batch_size": 8,
            },
            "vgg": {"epochs": 2, "snapshots": [], "learning_rate": 0.0002},
        },
        "methods": {"TRS": {"objective": {"use": "trs", "variant": "lotos_code"}}},
    },
    "decoders": {"attacks": {"gcg": {"steps": 2}}, "training": {"rounds": 1}},
    "targets": {
        "smaat_table2": {"methods": ["Standard", "SMAAT"], "repeats": 1},
        "smaat_table4": {
            "methods": dict.fromkeys(("Standard", "FreeLB++", "SMAAT"), BRIEF),
            "poisoning": {"steps": 6},
        },
        "lotos_table4": {"setups": ["dla"], "methods": ["Orig"]},
    },
}


def first(rule, *words):
    """The study's first run of a rule with all of `words` in its name."""
    return lambda plan: next(
        folder
        for folder, run in plan.runs.items()
        if run.rule == rule and all(word in run.about for word in words)
    )


def classifier(method):
    return lambda plan: ClassifierRuns(plan, "tiny", 0).method(method)


def text_attack(method, attack):
    def job(plan):
        runs = ClassifierRuns(plan, "tiny", 0)
        return runs.attacked(runs.method(method), attack)[0]

    return job


def evaluation(method):
    return lambda plan: ClassifierRuns(plan, "tiny", 0).evaluated(classifier(method)(plan), None)


def ensemble(setup, method):
    return lambda plan: EnsembleRuns(plan, setup).trained(method, 1)


def on_members(attack):
    plain = ensemble("narrow", "Orig")
    return lambda plan: EnsembleRuns(plan, "narrow").members_attacked(plain(plan), attack, False)


def on_ensemble(attack):
    plain = ensemble("narrow", "Orig")
    return lambda plan: EnsembleRuns(plan, "narrow").attacked(plain(plan), attack)


def on_decoder(attack):
    return lambda plan: next(
        folder
        for folder, run in plan.runs.items()
        if run.rule == "attack_decoder" and run.spec.attack.use == attack
    )


RANDOMISED = ("Noisy", "SAFER", "RSMI", "TMD")
DEFENCES = ("Standard", "Scaled", "SMAAT", "Deep SMAAT", "Swaps", "ASCC", "FreeLB++", *RANDOMISED)
ENSEMBLES = {
    "LOTOS": "mixed",
    "TRS+LOTOS": "narrow",
    "DVERGE+C=1": "narrow",
    "Adv": "vgg",
}
ONE_KIND = (
    *("calibrate_similarity", "project_texts", "time_defences"),
    *("embed_corpus", "search_corpus", "poison_corpus"),
    *("train_probe", "attack_surrogates", "time_ensembles"),
    *("train_decoder", "grade_decoder", "represent_prompts", "project_prompts"),
)
JOBS = {
    **{rule: first(rule) for rule in ONE_KIND},
    "represent_texts": first("represent_texts", "reviews"),
    **{f"train {name}": classifier(name) for name in DEFENCES},
    **{
        f"{name} on Standard": text_attack("Standard", name)
        for name in ("pwws", "bertattack", "gcg")
    },
    "textfooler on SMAAT": text_attack("SMAAT", "textfooler"),
    **{f"pwws on {name}": text_attack(name, "pwws") for name in RANDOMISED},
    "evaluate Standard": evaluation("Standard"),
    **{
        f"{use} retriever": first("train_retriever", use) for use in ("standard", "freelb", "smaat")
    },
    **{f"train {name}": ensemble(setup, name) for name, setup in ENSEMBLES.items()},
    **{f"{name} on members": on_members(name) for name in ("authors'", "targeted")},
    "AutoAttack": on_ensemble("Auto"),
    **{
        f"{rule} {model}": first(rule, model)
        for rule in ("represent_images", "measure_geometry", "project_images")
        for model in ("vit", "vgg")
    },
    **{f"{name} on a decoder": on_decoder(name) for name in ("gcg", "pair")},
}
TEXTATTACK = text_attack("Standard", "stock")
"""Runs in a Python of its own."""
