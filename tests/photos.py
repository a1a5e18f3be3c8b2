"""Drawn licences as if photographed, for the tests of the same photograph with other text."""

import cv2
import numpy as np
from PIL import Image

from tests import forms

OTHER_VALUES = {
    "统一社会信用代码": forms.credit_code("91449999MA7B2C8D"),
    "名称": "示例市远方建材经营部",
    "住所": "示例市不存在大街208号",
    "法定代表人": "欧阳春",
    "成立日期": "2011年12月03日",
    "经营范围": "建筑材料、五金工具批发",
}


def photographed(picture, seed=0, folds=None):
    """Uneven light follows `seed`, and so does finer shading unless `folds` has its own seed."""

    def field(seed, cells, low):
        values = np.random.default_rng(seed).uniform(low, 1, (cells, cells)).astype(np.float32)
        return cv2.resize(values, picture.size, interpolation=cv2.INTER_CUBIC)

    light = 0.95 * field(seed, 3, 0.65) * field(seed if folds is None else folds, 14, 0.96)
    return Image.fromarray((np.asarray(picture) * light[..., None]).astype(np.uint8))


def resized_jpeg(picture, scale=0.8, quality=70):
    size = [round(side * scale) for side in picture.size]
    return forms.as_bytes(picture.resize(size, Image.LANCZOS), "JPEG", quality=quality)
