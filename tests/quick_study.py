"""Does what the workflow does to a clone's study, in one process that has torch loaded already."""

import json
import multiprocessing
import os
import signal
import sys
from pathlib import Path

# They are to come from the clone, and so must not load before its `src` is on the path.
lazy from layerwise.experiments.study import StudyPlan
lazy from layerwise.jobs import launch
lazy from layerwise.jobs.orders import write_order
lazy from layerwise.settings.load import load_study

SLOW_IMPORTS = [
    "pandas",
    "scipy.stats",
    "sklearn",
    "transformers.models.bert.modeling_bert",
    "transformers.models.auto.modeling_auto",
    "transformers.models.auto.tokenization_auto",
    "nltk",
    "skdim",
    "torch._dynamo",
]


def _build(folder, config, saves, answer):
    os.chdir(folder)
    sys.path.insert(0, str(folder / "src"))
    replace = Path.replace
    os.environ["LAYERWISE_CHECKPOINT_SECONDS"] = "0" if saves else "120"

    def counted(partial, file):
        nonlocal saves
        replace(partial, file)
        if (saves := saves - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    Path.replace = counted
    plan = StudyPlan(load_study({"study": "quick.yaml"} | config, folder / "config"), folder)
    plan.move_in()
    summaries = {name: plan.page(name).spec.summary for name in plan.pages}
    pending = plan.pending(plan.closure([*summaries.values()]))
    for run in (run for run in plan.runs.values() if run in pending):
        order = write_order(run)
        words = [
            folder / f"scripts/{run.rule}.py",
            order,
            "--out",
            run.folder,
            "--link",
            run.link,
            "--log",
            "log",
        ]
        launch.run(launch.parse_arguments([*map(str, words)]), json.loads(order.read_bytes()))
    models = {run.trains: folder / run.folder for run in plan.runs.values() if run.trains}
    answer.put(
        (
            [run.rule for run in pending],
            {n: folder / each for n, each in summaries.items()} | models,
        )
    )


def build(folder, config, killed_after=0):
    """The rules that ran, and the folders of summaries and models. None if it was killed."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(SLOW_IMPORTS)
    answer = context.SimpleQueue()
    process = context.Process(target=_build, args=(folder, config, killed_after, answer))
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return None if process.exitcode else answer.get()
