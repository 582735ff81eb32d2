"""From a study file to a plan: contrasts, feature sets, pipelines and folds."""
