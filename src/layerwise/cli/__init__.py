"""The `layerwise` command. It imports nothing heavy until it knows what to do."""

import argparse
import os
import signal
import sys
from importlib import import_module
from pathlib import Path

from layerwise.errors import UserError, printable
from layerwise.locations import snakemake_command


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def amount(text: str) -> float:
    if not 0 <= float(text) < 1e6:
        raise argparse.ArgumentTypeError("must be a number of at least 0")
    return float(text)


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def add_subject(parser: argparse.ArgumentParser, examples: int, split: str) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a hub id, or a folder with a text classifier")
    add(
        "data",
        metavar="DATA",
        help="a CSV, TSV, JSON Lines, Parquet or xlsx file, or a hub id[:subset]",
    )
    add("--out", type=Path, required=True, metavar="DIR", help="a new folder, or one to resume")
    add(
        "--examples",
        type=positive,
        default=examples,
        metavar="N",
        help="texts to attack (%(default)s)",
    )
    add(
        "--attacks",
        type=names,
        metavar="A,B",
        help="of pwws, textfooler, bertattack (all that can be fetched)",
    )
    add("--text-column", metavar="NAME", help="where it is not clear")
    add("--label-column", metavar="NAME", help="where it is not clear")
    add(
        "--labels",
        type=names,
        metavar="A,B",
        help="the data's class for each of the model's outputs",
    )
    add("--sheet", metavar="NAME", help="of a workbook with several")
    add("--split", default=split, help="of a hub data set (%(default)s)")
    add(
        "--max-tokens",
        type=positive,
        metavar="N",
        help="the length limit (the model's own, up to 512)",
    )
    add("--settings", type=Path, metavar="FILE", help="a study file with further settings")
    add("--allow-pickle", action="store_true", help="read pytorch_model.bin, with weights_only")


STUDY_COMMANDS = frozendict(
    doctor="will the study run here? Fails with the remedy if not",
    plan="its jobs, downloads, disk, card size and time",
    fetch="download what it needs, and install its environments",
    status="what is done, running and failed, and where each model is",
    clean="list the runs that no study uses; delete them only with --delete",
)


def add_study_commands(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    for name, about in STUDY_COMMANDS.items():
        command = commands.add_parser(
            name,
            help=about,
            description=about,
            usage=f"layerwise {name} [TARGET ...] [options] [Snakemake's arguments]",
            epilog="Give it the --config, --profile, --directory and --use-conda that you will "
            f"run with, for example: layerwise {name} lotos_fig3 --config study=small",
            allow_abbrev=False,
        )
        if name in ("plan", "status"):
            command.add_argument("--gpus", type=positive, metavar="N", help="at work at once")
        if name == "clean":
            command.add_argument("--delete", action="store_true", help="delete what is listed")
        if name == "plan":
            command.add_argument("--json", action="store_true", help="for programs")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="layerwise",
        description="Reproduce SMAAT and LOTOS, and audit or harden your own classifier.",
    )
    commands = top.add_subparsers(dest="command", required=True)
    commands.add_parser("run", help="run the workflow; takes Snakemake's arguments")
    add_study_commands(commands)
    add_subject(commands.add_parser("audit", help="how robust is my classifier?"), 200, "test")
    harden = commands.add_parser("harden", help="make it more robust")
    add_subject(harden, 200, "train")
    harden.add_argument(
        "--minutes", type=amount, default=60, help="for trying defences (%(default)s)"
    )
    harden.add_argument(
        "--max-clean-loss",
        type=amount,
        default=1.5,
        metavar="POINTS",
        help="of clean accuracy (%(default)s)",
    )
    return top


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        os.execv(sys.executable, snakemake_command(sys.argv[2:]))
    if sys.argv[1:] and sys.argv[1] in STUDY_COMMANDS:
        arguments, others = parser().parse_known_args()
        arguments.snakemake = others
    else:
        arguments = parser().parse_args()
    # As an exception, so that the workflow's jobs are stopped on the way out.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        getattr(import_module(f"layerwise.cli.{arguments.command}"), arguments.command)(arguments)
    except BrokenPipeError:
        # As after `| head`.
        os._exit(1)
    except (UserError, OSError) as error:
        sys.exit("layerwise: " + "\n".join(map(printable, str(error).split("\n"))))
    except KeyboardInterrupt:
        sys.exit("layerwise: Stopped. Run the same command to carry on.")
