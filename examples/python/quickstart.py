"""Compiles two kernels and calls them on NumPy arrays."""

from pathlib import Path

import numpy as np

import tensordojo as td

softmax = td.compile(Path(__file__).parents[1] / "softmax.dojo", typical={"N": 4096, "M": 512})
print(softmax(np.array([[1, 2, 3], [0, 0, 0]], dtype=np.float32)).round(3))

nearest = td.compile("""
    kernel nearest(points: f32[N, D], centres: f32[K, D]) -> (which: i64[N], distance: f32[N]):
        squared[n, k] = sum[d]((points[n, d] - centres[k, d]) ** 2)
        which[n] = argmin[k](squared[n, k])
        distance[n] = sqrt(min[k](squared[n, k]))
""")
points = np.array([[0, 1], [9, 9], [3, 4]], dtype=np.float32)
centres = np.array([[0, 0], [9, 9]], dtype=np.float32)
which, distance = nearest(points, centres)
print(which, distance)
