"""How far a saved rbf model is from the exact fit on new subjects, and how like a person it is.

It uses the recommended `focused` pipeline, with probabilities from a logistic curve that is fitted
to the new subjects. Likeness is the greatest cosine between a training row and a centre; beside it
stands the same for plain means of five. It measures no time, and takes about ten seconds.
"""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import cosine_similarity
from threadpoolctl import threadpool_limits
from timing import SHARED, arrays, simulated_table

from cortexlearn import Subsets, Sweep, describe_column, load_features
from cortexlearn.plugin.catalogue import entry_of
from cortexlearn.plugin.options import check_options
from cortexlearn_plugins.classifiers.weighted_kernel import apply, export, sweep
from cortexlearn_plugins.preprocessors.anatomy import Asymmetry
from cortexlearn_plugins.preprocessors.magnitude import Magnitude
from cortexlearn_plugins.preprocessors.scaling import Robust

SETTING = check_options(entry_of("weighted-kernel").component, {"focus": 0.75})


def cases():
    table = load_features(list((SHARED / "data/ideas/tables").glob("*.txt"))).set_index("subject")
    people = pd.read_csv(SHARED / "data/ideas/participants.csv", dtype=str, index_col=0)
    features = [f for f in map(describe_column, table) if f.role in ("region", "other")]
    X, people = table[[f.name for f in features]].to_numpy(float), people.loc[table.index]
    X, left = np.where(np.isnan(X), np.nanmedian(X, axis=0), X), people["group"] == "left_tle"
    kept = left | (people["group"] == "control")
    for rows in (40, 100, 200):
        yield "IDEAS, left", X[kept], left[kept].to_numpy() * 1, features, rows
    yield "IDEAS, sex", X, (people["sex"] == "M").to_numpy() * 1, features, 400
    for rows, columns in ((100, 200), (400, 200), (1000, 200), (3000, 200), (1000, 500)):
        yield f"simulated, {columns}", *arrays(simulated_table(rows + 300, columns)), [], rows


def measure(X, y, features, rows):
    order = np.random.default_rng(0).permutation(len(y))
    X, y = X[order], y[order]
    for step in (Asymmetry(), Magnitude()) if features else ():
        X, features = step.fit(X[:rows], features=features).transform(X), step.features_out_
    X = Robust().fit(X[:rows]).transform(X)
    whole = Subsets.prefixes([X.shape[1]])
    request = Sweep(X[:rows], y[:rows], X[rows:], whole, [SETTING], features=features)
    exact, saved = sweep(request).scores[0, 0], export(request)
    curve = LogisticRegression().fit(10 * exact[:, None], y[rows:])
    both = [curve.predict_proba(10 * s[:, None])[:, 1] for s in (exact, apply(saved, X[rows:]))]
    error = np.abs(both[0] - both[1])
    scaled = (X[:rows, saved["columns"]] - saved["centre"]) * saved["scale"]
    means = scaled.reshape(-1, 5, scaled.shape[1]).mean(axis=1)
    likeness = [np.abs(cosine_similarity(scaled, each)).max() for each in (saved["centres"], means)]
    return error.mean(), np.quantile(error, 0.99), error.max(), *likeness


if __name__ == "__main__":
    print(f"{'':14}  rows    mean     99%    most  centre  mean of five")
    with threadpool_limits(1):
        for name, *case in cases():
            print(
                f"{name:14}{case[-1]:6}", *(f"{each:7.3f}" for each in measure(*case)), flush=True
            )
