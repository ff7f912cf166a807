"""What pruning four fifths of the MLPs costs a model that has weights to spare."""

from language.tables import print_heading, print_row

from .runs import SMALL_BATCH, SMALL_GPT, Bench


def prune(bench: Bench, width: int, steps: int) -> None:
    config = bench.config(f"wide-{width}", SMALL_GPT | {"n_embd": width, "n_layer": 3})
    flags = ("--steps", steps, "--validate-every", steps, "--validation-tokens", 10**9)
    name = f"wide-{width}-{steps}"
    pruned = ("--sparsity", 0.8, "--only", "*mlp*")
    runs = {
        "Dense": (),
        "Pruned": pruned,
        "Pruned, with the dense model as teacher": (
            *pruned,
            "--teacher",
            bench.folder / f"{name}-0",
        ),
    }
    print_heading("Run", "Validation loss", "Over dense")
    losses = []
    for number, (title, own) in enumerate(runs.items()):
        report = bench.train(config, f"{name}-{number}", *flags, *SMALL_BATCH, "--threads", 1, *own)
        losses.append(report["validation_loss"])
        print_row(title, f"{losses[-1]:.3f}", f"{losses[-1] / losses[0] - 1:+.1%}")
