"""The works that the report's own methods cite. Components bring theirs."""

from __future__ import annotations

from cortexlearn._utils.citations import Citation

FREESURFER = Citation(
    "Fischl, B.", 2012, "FreeSurfer", "NeuroImage", "10.1016/j.neuroimage.2012.01.021"
)
DESIKAN = Citation(
    "Desikan, R. S. and others",
    2006,
    "An automated labeling system for subdividing the human cerebral cortex on MRI scans into gyral"
    " based regions of interest",
    "NeuroImage",
    "10.1016/j.neuroimage.2006.01.021",
)
DESTRIEUX = Citation(
    "Destrieux, C. and Fischl, B. and Dale, A. and Halgren, E.",
    2010,
    "Automatic parcellation of human cortical gyri and sulci using standard anatomical"
    " nomenclature",
    "NeuroImage",
    "10.1016/j.neuroimage.2010.06.010",
)
DKT = Citation(
    "Klein, A. and Tourville, J.",
    2012,
    "101 labeled brain images and a consistent human cortical labeling protocol",
    "Frontiers in Neuroscience",
    "10.3389/fnins.2012.00171",
)
NESTING = Citation(
    "Varma, S. and Simon, R.",
    2006,
    "Bias in error estimation when using cross-validation for model selection",
    "BMC Bioinformatics",
    "10.1186/1471-2105-7-91",
)
OVERLAP_WEIGHTS = Citation(
    "Li, F. and Morgan, K. L. and Zaslavsky, A. M.",
    2018,
    "Balancing covariates via propensity score weighting",
    "Journal of the American Statistical Association",
    "10.1080/01621459.2016.1260466",
)
WILSON = Citation(
    "Wilson, E. B.",
    1927,
    "Probable inference, the law of succession, and statistical inference",
    "Journal of the American Statistical Association",
    "10.1080/01621459.1927.10502953",
)
NADEAU_BENGIO = Citation(
    "Nadeau, C. and Bengio, Y.",
    2003,
    "Inference for the generalization error",
    "Machine Learning",
    "10.1023/A:1024068626366",
)
CONDITIONAL_PERMUTATION = Citation(
    "Berrett, T. B. and Wang, Y. and Barber, R. F. and Samworth, R. J.",
    2020,
    "The conditional permutation test for independence while controlling for confounders",
    "Journal of the Royal Statistical Society, Series B",
    "10.1111/rssb.12340",
)
PATTERNS = Citation(
    "Haufe, S. and others",
    2014,
    "On the interpretation of weight vectors of linear models in multivariate neuroimaging",
    "NeuroImage",
    "10.1016/j.neuroimage.2013.10.067",
)
FALSE_DISCOVERY_RATE = Citation(
    "Benjamini, Y. and Hochberg, Y.",
    1995,
    "Controlling the false discovery rate: a practical and powerful approach to multiple testing",
    "Journal of the Royal Statistical Society, Series B",
    "10.1111/j.2517-6161.1995.tb02031.x",
)
NET_BENEFIT = Citation(
    "Vickers, A. J. and Elkin, E. B.",
    2006,
    "Decision curve analysis: a novel method for evaluating prediction models",
    "Medical Decision Making",
    "10.1177/0272989X06295361",
)
TRIPOD = Citation(
    "Collins, G. S. and others",
    2024,
    "TRIPOD+AI statement: updated guidance for reporting clinical prediction models that use"
    " regression or machine learning methods",
    "BMJ",
    "10.1136/bmj-2023-078378",
)
