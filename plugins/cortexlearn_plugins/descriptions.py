"""What the report's methods say of each built-in component, and whom they cite.

`$option` stands for an option's value. A sentence is left out if that option is unset or false.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from cortexlearn import Citation, Classifier, Preprocessor, Regressor, Selector

C = TypeVar("C", Preprocessor, Selector, Classifier, Regressor)

_LEARNING = "Machine Learning"
_COMBAT = Citation(
    "Johnson, W. E. and Li, C. and Rabinovic, A.",
    2007,
    "Adjusting batch effects in microarray expression data using empirical Bayes methods",
    "Biostatistics",
    "10.1093/biostatistics/kxj037",
)
_COMBAT_FOR_CORTEX = Citation(
    "Fortin, J.-P. and others",
    2018,
    "Harmonization of cortical thickness measurements across scanners and sites",
    "NeuroImage",
    "10.1016/j.neuroimage.2017.11.024",
)
_RFE = Citation(
    "Guyon, I. and Weston, J. and Barnhill, S. and Vapnik, V.",
    2002,
    "Gene selection for cancer classification using support vector machines",
    _LEARNING,
    "10.1023/A:1012487302797",
)
_EXTRA_TREES = Citation(
    "Geurts, P. and Ernst, D. and Wehenkel, L.",
    2006,
    "Extremely randomized trees",
    _LEARNING,
    "10.1007/s10994-006-6226-1",
)
_SVM = Citation(
    "Cortes, C. and Vapnik, V.", 1995, "Support-vector networks", _LEARNING, "10.1007/BF00994018"
)
_FOREST = Citation("Breiman, L.", 2001, "Random forests", _LEARNING, "10.1023/A:1010933404324")
_RIDGE = Citation(
    "Hoerl, A. E. and Kennard, R. W.",
    1970,
    "Ridge regression: biased estimation for nonorthogonal problems",
    "Technometrics",
    "10.1080/00401706.1970.10488634",
)
_ELASTIC_NET = Citation(
    "Zou, H. and Hastie, T.",
    2005,
    "Regularization and variable selection via the elastic net",
    "Journal of the Royal Statistical Society, Series B",
    "10.1111/j.1467-9868.2005.00503.x",
)

_DESCRIPTIONS = {
    "zscore": "Features were scaled to a mean of 0 and a standard deviation of 1.",
    "robust": "Features were centred on their median, scaled by their interquartile range to a"
    " robust standard deviation of 1, and clipped at ±$clip.",
    "confounds": "The linear effects of $columns were regressed out of each feature. These effects"
    " were estimated in $reference.",
    "combat": "Features were harmonised across $site by ComBat. It preserved the effects of $keep.",
    "headsize": "Volumes and areas were brought to the mean head size by the $method method.",
    "globalmean": "Each region was set against the scan's own mean of that measure, as a $method.",
    "asymmetry": "For each pair of regions we derived the asymmetry: left less right, over their"
    " mean. It replaced the two sides (replace = $replace).",
    "magnitude": "For $of features, we added the absolute distance from the training median.",
    "deviation": "Features were turned into z-scores against a reference group, given its"
    " covariates. The reference was $reference. The covariates were $columns. Their absolute"
    " values were used (absolute = $absolute).",
    "ttest": "Features were ranked by a univariate test (“ttest”): the absolute t statistic, or F"
    " for more than two classes.",
    "scdrm": "Features were ranked by their coefficients' norm in least squares with an L2,1"
    " penalty (“scdrm”), set to $penalty of the least penalty that removes every feature.",
    "svm-rfe": "Features were ranked by recursive elimination with a linear support vector machine"
    " (“svm-rfe”), with C = $C and a step of $step.",
    "ert": "Features were ranked by their impurity importance in $n_estimators extremely"
    " randomised trees (“ert”).",
    "none": "Features were passed on without selection.",
    "lr": "We fitted logistic regression with an $penalty penalty.",
    "lda": "We fitted linear discriminant analysis.",
    "knn": "We fitted k nearest neighbours by Euclidean distance.",
    "cart": "We fitted a decision tree.",
    "nb": "We fitted Gaussian naive Bayes.",
    "svm": "We fitted a support vector machine with the $kernel kernel.",
    "rf": "We fitted a random forest.",
    "weighted-kernel": "We fitted kernel ridge regression to the class labels, with the $kernel"
    " kernel. Each standardised feature was first weighted by its absolute t statistic to the power"
    " “focus”, and unless that was 0, by how well its measure separated the classes. Where"
    " “derived” was false, derived features were left out.",
    "ridge": "We fitted ridge regression.",
    "elastic-net": "We fitted linear regression with an elastic-net penalty.",
    "svr": "We fitted support vector regression with the $kernel kernel.",
    "kernel-ridge": "We fitted kernel ridge regression with the $kernel kernel. Each standardised"
    " feature was first weighted by its slope in a linear fit, as strongly as “focus” sets.",
}
_CITATIONS = {
    "combat": [_COMBAT, _COMBAT_FOR_CORTEX],
    "svm-rfe": [_RFE],
    "ert": [_EXTRA_TREES],
    "svm": [_SVM],
    "rf": [_FOREST],
    "ridge": [_RIDGE],
    "elastic-net": [_ELASTIC_NET],
}


def described(components: Iterable[C]) -> list[C]:
    """The built-in components, each with its description and citations."""
    return [
        replace(c, description=_DESCRIPTIONS.get(c.name, ""), citations=_CITATIONS.get(c.name, ()))
        for c in components
    ]
