"""scikit-learn's t-SNE, on the neighbors in the model's metric."""

import numpy as np

from knnviz._typing import Floats
from knnviz.neighbors.search import NeighborSearch

PERPLEXITY = 15
SCHEDULE = ((4, 0.5), (1, 1))  # the early exaggeration and the learning rate per row of each fit
MAX_ELONGATION = 2  # a larger ratio of the axis ranges is removed by rotation


def compute_tsne_positions(coordinates: Floats, power: float, initial_positions: Floats) -> Floats:
    """Embed `coordinates` (n, features) by the Minkowski distance with `power`. Positions are (n, 2)."""
    from scipy.sparse import csr_array
    from sklearn.manifold import TSNE
    from threadpoolctl import ThreadpoolController

    row_count = len(coordinates)
    perplexity = min(PERPLEXITY, (row_count - 1) / 3)
    count = min(row_count, int(3 * perplexity) + 2)  # the neighbors that TSNE requires, and the row itself
    distances, neighbors = NeighborSearch(coordinates, power).find_nearest(coordinates, count)
    # Each row has its own bandwidth, so scaling it changes no affinity, and prevents overflow in float32.
    distances /= np.maximum(distances[:, -1:], np.finfo(float).tiny)
    graph = csr_array(
        (distances.ravel(), neighbors.ravel(), count * np.arange(row_count + 1)), (row_count,) * 2
    )
    positions = (1e-2 * initial_positions / np.abs(initial_positions).max()).astype(np.float32)
    # TSNE exaggerates for 250 iterations, where 50 suffice. With this `min_grad_norm`, both of its phases
    # stop at their first check, after 50 iterations.
    tsne = TSNE(perplexity=perplexity, angle=1, min_grad_norm=1e30, metric="precomputed")
    # One thread keeps the rounding independent of the core count. `threadpool_limits` would also restore
    # the BLAS limit, which another thread may hold.
    with ThreadpoolController().select(user_api="openmp").limit(limits=1):
        for exaggeration, rate in SCHEDULE:
            tsne.set_params(init=positions, early_exaggeration=exaggeration, learning_rate=rate * row_count)
            positions = tsne.fit(graph).embedding_
    positions = positions.astype(float)
    extents = np.ptp(positions, axis=0)
    if extents.max() > MAX_ELONGATION * extents.min():  # On the diagonal, it fills a square at equal aspect.
        return positions @ [[1, 1], [-1, 1]] / np.sqrt(2)
    return positions
