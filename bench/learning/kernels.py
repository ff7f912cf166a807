"""The kernels to train on, and those to measure on. Each plain program takes milliseconds."""

from pathlib import Path

BENCH = Path(__file__).parents[1]

TRAINING = {
    "suite/matmul": "M=128 K=192 N=256",
    "suite/rmsnorm": "N=512 M=768",
    "suite/batchnorm": "N=4 C=16 H=64 W=64",
    "wider/attention_full": "H=4 T=64 L=96 D=32",
    "wider/conv_depthwise": "N=2 C=32 H=66 W=66 R=3",
    "wider/conv_nhwc": "N=1 C=16 K=32 H=26 W=26 R=3",
    "wider/cross_entropy": "N=128 M=2048",
    "wider/distances": "N=128 M=192 D=64",
    "wider/groupnorm": "N=2 G=16 C=8 P=1024",
    "wider/matmul_tn": "K=192 M=96 N=160",
    "wider/mlp": "N=64 D=192 F=128 K=32",
    "wider/softmax_columns": "N=256 M=384",
}

UNSEEN = {
    "suite/bmm": "B=8 M=64 K=96 N=128",
    "suite/conv": "N=1 K=16 C=16 H=34 W=34 R=3",
    "suite/layernorm": "N=512 M=1024",
    "suite/softmax": "N=256 M=512",
}


def arguments_for(kernel: str) -> list[str]:
    sizes = (TRAINING | UNSEEN)[kernel].split()
    return [str(BENCH / f"{kernel}.dojo"), "--threads=1", *(f"--size={size}" for size in sizes)]
