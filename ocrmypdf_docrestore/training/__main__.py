"""The command line: train a network, export it, or render the example photos."""

import argparse
from pathlib import Path

from ocrmypdf_docrestore.training.examples import write_examples
from ocrmypdf_docrestore.training.export import export, load_checkpoint, read_weights
from ocrmypdf_docrestore.training.trainer import NETWORKS, Run, train


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m ocrmypdf_docrestore.training")
    commands = parser.add_subparsers(dest="command", required=True)

    training = commands.add_parser("train", help="train or resume a network, and write FOLDER/NETWORK.onnx")
    training.add_argument("network", choices=NETWORKS)
    training.add_argument("--folder", type=Path, required=True, help="for the checkpoint and pictures")
    training.add_argument(
        "--lettering", type=Path, required=True, metavar="FILE.npz", help="drawn from the fonts if missing"
    )
    length = training.add_mutually_exclusive_group(required=True)
    length.add_argument("--steps", type=int, default=Run.steps)
    length.add_argument("--minutes", type=float, default=Run.minutes)
    training.add_argument("--batch", type=int, default=Run.batch, help="views a step")
    training.add_argument("--seed", type=int, default=Run.seed)
    training.add_argument("--device", default=Run.device, help="cpu or cuda")
    training.add_argument("--workers", type=int, default=Run.workers, help="processes that draw pages")
    training.add_argument("--compile", action="store_true", help="start more slowly, and run faster")
    training.add_argument("--start", type=Path, metavar="FILE", help="weights to start from")

    exporting = commands.add_parser("export", help="write a checkpoint as ONNX")
    exporting.add_argument("checkpoint", type=Path)
    exporting.add_argument("output", type=Path)

    examples = commands.add_parser("examples", help="render photo.jpg and photo-spread.jpg")
    examples.add_argument("folder", type=Path)
    return parser


def main(arguments: list[str] | None = None) -> None:
    given = vars(_parser().parse_args(arguments))
    command = given.pop("command")
    if command == "train":
        start = given.pop("start")
        run = Run(**given)
        for step, seconds, losses in train(run, start and read_weights(start)):
            terms = ", ".join(f"{name} {value:.4f}" for name, value in losses.items())
            print(f"step {step}, {seconds:.0f} s: {terms}", flush=True)
        export(load_checkpoint(run.checkpoint), run.folder / f"{run.network}.onnx")
    elif command == "export":
        export(load_checkpoint(given["checkpoint"]), given["output"])
    else:
        write_examples(given["folder"])


if __name__ == "__main__":
    main()
