"""Detecting label leakage: file metadata that reveals the labels.

Forgeries are often collected apart from genuine files, and saved again on the way. A model then
learns how they were collected, and its figures look far better than it is.
"""

import math
import zlib
from collections.abc import Sequence

import numpy as np

from kanhe.features.pipeline.extracted import ExtractedSubmission

_TRAITS = ("format", "camera details", "editing software", "JPEG quality", "width", "height")
_FEWEST, _MOST = 8, 2000
_LEAKING_AUC = 0.75


def metadata_of(extracted: ExtractedSubmission) -> np.ndarray:
    """The least and the greatest of each trait among a submission's files."""
    rows = [
        (
            zlib.crc32(origin.format.encode()) % 1000,
            origin.camera,
            bool(origin.editor),
            sum(origin.jpeg_table),
            *(side * each.scale for side in each.size),
        )
        for document in extracted.documents
        for each in [document.transcript]
        for origin in [each.origin]
    ]
    return np.concatenate([np.min(rows, 0), np.max(rows, 0)]).astype(np.float32)


def leak_in(metadata: Sequence[tuple[bool, np.ndarray]]) -> str | None:
    """A warning if a small, cross-validated decision tree predicts the labels from metadata."""
    genuine, forged = ([row for label, row in metadata if label == each] for each in (False, True))
    if (fewest := min(len(genuine), len(forged))) < _FEWEST:
        return None
    from sklearn.model_selection import cross_val_score
    from sklearn.tree import DecisionTreeClassifier

    genuine, forged = (rows[:: math.ceil(len(rows) / _MOST)] for rows in (genuine, forged))
    table, labels = np.array(genuine + forged), np.arange(len(genuine + forged)) >= len(genuine)
    tree = DecisionTreeClassifier(max_depth=3, class_weight="balanced", random_state=0)
    auc = cross_val_score(tree, table, labels, cv=4, scoring="roc_auc").mean()
    if auc < max(_LEAKING_AUC, 0.5 + 1 / math.sqrt(fewest)):  # Small samples need a higher AUC.
        return None
    trait = _TRAITS[tree.fit(table, labels).feature_importances_.argmax() % len(_TRAITS)]
    return (
        f"file metadata alone separates the labels (ROC AUC {auc:.2f}), mostly by {trait}. The "
        "model may learn how the forgeries were collected. Use every file as it was uploaded"
    )
