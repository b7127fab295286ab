"""Which summary lies behind each figure and table."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from layerwise.experiments import application_targets as uses
from layerwise.experiments import lotos_targets as lotos
from layerwise.experiments import smaat_targets as smaat
from layerwise.experiments.fidelity import Fidelity
from layerwise.experiments.retrieval.plan import retrieval_table
from layerwise.jobs.runs import Plan

SUMMARIES: dict[str, Callable[[Plan, Fidelity, Any], Path]] = {
    "smaat_fig1": uses.overview,
    "smaat_fig2": uses.tradeoffs,
    "smaat_fig3": smaat.schematic,
    "smaat_fig4": smaat.layer_profiles,
    "smaat_fig5": smaat.layer_sweeps,
    "smaat_fig6": uses.decoder_attacks,
    "smaat_table1": smaat.robustness_table,
    "smaat_table2": smaat.defence_times,
    "smaat_table3": uses.filter_table,
    "smaat_table4": retrieval_table,
    "smaat_table5": smaat.adversarial_benchmark,
    "smaat_table6": uses.filter_settings,
    "lotos_fig1": partial(lotos.transfer_figure, "The clipping bound and transfer"),
    "lotos_fig2": lotos.responses,
    "lotos_fig3": partial(lotos.transfer_figure, "Transfer between members"),
    "lotos_fig4": partial(lotos.transfer_figure, "Transfer between architectures"),
    "lotos_fig5": partial(lotos.transfer_figure, "Singular vectors in the penalty"),
    "lotos_table1": partial(lotos.ensemble_table, "Ensembles under attack", "ensembles"),
    "lotos_table2": partial(lotos.ensemble_table, "LOTOS with TRS", "trs"),
    "lotos_table3": partial(lotos.ensemble_table, "LOTOS with TRS and DVERGE", "prior_methods"),
    "lotos_table4": lotos.run_times,
}
TARGETS = (*SUMMARIES, "claims")
