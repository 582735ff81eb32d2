"""The SVM's kernel matrices, as libsvm defines them, from a Gram matrix that grows by columns."""

from typing import NamedTuple

from cortexlearn import Floats, Ints
from cortexlearn_plugins.kernels.jit import kernel, span
from cortexlearn_plugins.kernels.vectorised import decay, tanh

KINDS = ("linear", "rbf", "poly", "sigmoid")
LINEAR, RBF, POLY, SIGMOID = range(len(KINDS))


class Kernel(NamedTuple):
    """A kernel function. `gammas` has a value for each subset, unless the kernel is linear."""

    kind: int
    gammas: Floats
    coef0: float = 0.0
    degree: int = 3

    def is_definite(self) -> bool:
        return self.kind != SIGMOID and (self.kind != POLY or self.coef0 >= 0)


@kernel
def kernel_matrices(
    gram: Floats,
    columns: Floats,
    stops: Ints,
    extra: Ints,
    norms: Floats,
    form: Kernel,
    first: int,
    out: Floats,
) -> None:
    """A matrix for each subset from number `first` on. `norms` holds their rows' squared lengths.

    Before each, `gram` gains the columns up to the next stop. Its `extra` columns are not kept.
    """
    width, coef0 = gram.shape[1], form.coef0
    for at in range(len(out)):
        gamma = 1.0 if form.kind == LINEAR else form.gammas[first + at]
        for i in span(0, len(gram)):
            for column in span(stops[at], stops[at + 1]):
                value = columns[column, i]
                for j in span(0, width):
                    gram[i, j] += value * columns[column, j]
            for j in span(0, width):
                out[at, i, j] = gram[i, j]
            for place in span(0, extra.shape[1]):
                value = columns[extra[at, place], i]
                for j in span(0, width):
                    out[at, i, j] += value * columns[extra[at, place], j]
        K = out[at]
        for i in span(0, len(K)):
            if form.kind == RBF:
                own = norms[at, i]
                for j in span(0, width):
                    K[i, j] = decay(gamma * (own + norms[at, j] - 2 * K[i, j]))
            elif form.kind == SIGMOID:
                for j in span(0, width):
                    K[i, j] = tanh(gamma * K[i, j] + coef0)
            elif form.kind == POLY and form.degree == 3:  # a fixed power vectorises
                for j in span(0, width):
                    K[i, j] = (gamma * K[i, j] + coef0) ** 3
            elif form.kind == POLY:
                for j in span(0, width):
                    K[i, j] = (gamma * K[i, j] + coef0) ** form.degree
