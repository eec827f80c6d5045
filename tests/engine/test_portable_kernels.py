import os
import subprocess
import sys

# Long and wide, with a large min_samples too: paths that a small run never takes.
DIGEST = """
import hashlib
import numpy as np
from starfold.engine.components import Components
from starfold.engine.hierarchy import cut_with_strengths
from starfold.engine.neighbours import nearest_neighbours

points = np.random.default_rng(0).integers(0, 1000, (20_500, 12)).astype(np.float32) / 7
arrays = [*nearest_neighbours(points, 10)[:2], *nearest_neighbours(points[:900], 40)[:2]]
for min_samples in (5, 200):
    arrays += cut_with_strengths(points[:5000, :3], min_samples, (20, "leaf"))
for wide in (points.reshape(-1, 100), points.reshape(-1, 2050)):
    arrays.append(Components.fit(wide, 20).project(wide))
print(hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest())
"""


def test_kernels_give_the_same_bits_without_vector_extensions(capsys):
    exec(DIGEST, {})
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    printed = subprocess.check_output([sys.executable, "-c", DIGEST], env=generic, text=True)
    assert printed == capsys.readouterr().out
