"""Plain explanations of the page's technical words, shown where each word is used."""

from __future__ import annotations

import re

from markupsafe import Markup, escape

GLOSSARY = {
    "adjusted": "Allowing for the named differences between people, such as age, sex and site, so"
    " that those cannot earn the result.",
    "asymmetry": "The left value less the right, as a share of their mean.",
    "AUC": "The area under the ROC curve: how often a person of the first group gets a higher score"
    " than a person of the other. Chance is 0.5, and 1 is perfect.",
    "balanced accuracy": "The share of people classified correctly, with each group counting"
    " equally whatever its size.",
    "Brier score": "The mean squared gap between the probability given and what was true. Lower is"
    " better.",
    "calibration": "Whether probabilities can be taken at their word: of the people given 80%,"
    " eight in ten should be in that group.",
    "centile": "The share of healthy people, out of 100, who have a lower value.",
    "cluster": "Neighbouring points of a surface that pass a threshold together.",
    "confounded": "The groups can be told apart, but by something other than the condition, such as"
    " the scanner or age.",
    "contralateral": "On the side opposite to the disease.",
    "effect size": "A difference between groups in standard deviations (Hedges' g). About 0.2 is"
    " small, and 0.8 is large.",
    "false discovery rate": "The share of false leads to expect among the results that pass.",
    "feature": "One number for each scan, such as the thickness of the left insula.",
    "fold": "One round of cross-validation: some people are set aside, and a model is built from"
    " the rest and then tested on them.",
    "headline": "The score to quote. With several pipelines, it is that of choosing one afresh in"
    " each fold (called auto in the files), since the best of many scores is partly luck.",
    "held-out": "Set aside while the model was built, so that the model had never seen them.",
    "importance": "A feature's share, out of 100, of the scores by which the folds ranked the"
    " features that they used.",
    "ipsilateral": "On the same side as the disease.",
    "leaky": "Features are chosen on everyone, the people tested included, and the best score is"
    " reported. Many papers do this, but it gives high scores even on noise.",
    "mean absolute error": "How far a prediction is from the true value, on average.",
    "nested": "Every choice, of features, settings or pipeline, is made again inside each fold"
    " without the people who are then tested. The score is thus a fair one for new people.",
    "net benefit": "True positives less weighted false positives, for each person tested, if one"
    " acts above a given probability.",
    "pattern": "How closely a feature follows the model's score (a correlation). It shows where"
    " the signal is, whereas a large weight may only cancel noise in another feature.",
    "permutation": "A rerun on shuffled labels, which shows what the analysis finds when there is"
    " nothing to find.",
    "pipeline": "One way to build a model: a set of features, a way to select among them, and a"
    " classifier or regressor.",
    "ROC curve": "Sensitivity against false alarms, as the threshold moves from strict to lenient.",
    "sensitivity": "The share of the first group, usually the patients, that is recognised.",
    "specificity": "The share of the second group, usually the controls, that is recognised.",
    "stack": "A model that fits each set of features on its own, and then weighs their scores.",
    "uncorrected": "Not allowing for the number of tests, so that some pass by chance.",
    "vertex": "One point of the mesh that models the cortex.",
    "weight": "What a linear model multiplies a feature by.",
    "z-score": "How far a value is from what is normal for such a person, in standard deviations."
    " One healthy value in twenty is beyond 1.96.",
}
_TERMS = {term.casefold(): term for term in GLOSSARY}
_FINDER = re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, GLOSSARY))})s?(?![\w-])", re.I | re.A)
_LINK = Markup('<a class="term" href="#{}">{}</a>')


def anchor(term: str) -> str:
    """The id of a term's entry on the page."""
    return "term-" + term.lower().replace(" ", "-")


def explained(text: str) -> Markup:
    """The text as HTML, with the first use of each term linked to its entry."""
    pieces, seen, done = [], set(), 0
    for found in _FINDER.finditer(text):
        if (term := _TERMS[found[1].casefold()]) not in seen:
            seen.add(term)
            pieces += [escape(text[done : found.start()]), _LINK.format(anchor(term), found[0])]
            done = found.end()
    return Markup().join([*pieces, text[done:]])
