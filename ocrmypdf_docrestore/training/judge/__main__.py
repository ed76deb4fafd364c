"""Train the judge. Draws the atlas from the installed fonts first, unless the file exists."""

import argparse
import random
from pathlib import Path

import torch

from ocrmypdf_docrestore.training.judge import atlas, trainer
from ocrmypdf_docrestore.training.judge.network import Network, export
from ocrmypdf_docrestore.training.judge.scenes import Press


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m ocrmypdf_docrestore.training.judge", description=__doc__)
    parser.add_argument("folder", type=Path, help="where judge.onnx and judge.pt are written")
    parser.add_argument("--atlas", type=Path, default=Path("build/judge/atlas.npz"))
    parser.add_argument("--minutes", type=float, default=6, help="time to train; 0 only calibrates")
    parser.add_argument("--start", type=Path, help="the judge.pt of an earlier run, to go on from")
    parser.add_argument("--rate", type=float, default=4e-3, help="the highest learning rate")
    parser.add_argument("--scenes", type=int, default=192, help="in a batch; about 12 suit a CPU")
    parser.add_argument("--calibration-batches", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    arguments = parser.parse_args(argv)

    if not arguments.atlas.exists():
        arguments.atlas.parent.mkdir(parents=True, exist_ok=True)
        atlas.build(atlas.installed_faces()).save(arguments.atlas)
    random.seed(arguments.seed)
    torch.manual_seed(arguments.seed)
    torch.set_float32_matmul_precision("medium")
    torch.set_flush_denormal(True)  # The tails of a blur would slow a CPU down severalfold.
    press, network = Press(atlas.Atlas.load(arguments.atlas), torch.device(arguments.device)), Network()
    if arguments.start:
        network.load_state_dict(torch.load(arguments.start, map_location="cpu"))
    network.to(arguments.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if arguments.minutes:
        trainer.train(network, press, arguments.minutes, arguments.scenes, arguments.rate)
    arguments.folder.mkdir(parents=True, exist_ok=True)
    torch.save(
        {name: value.cpu() for name, value in network.state_dict().items()}, arguments.folder / "judge.pt"
    )
    print(trainer.calibrate(network, press, arguments.calibration_batches, arguments.scenes), flush=True)
    export(network, arguments.folder / "judge.onnx")


if __name__ == "__main__":
    main()
