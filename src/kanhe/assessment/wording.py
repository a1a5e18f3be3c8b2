"""The words around an assessment that the terminal, the tables and the page share."""

from collections.abc import Iterator

from kanhe._base.languages import Bilingual, Language, in_language
from kanhe.assessment.result import Assessment

_SYNTHETIC = Bilingual(
    "the model was trained on synthetic data, so its risk decides nothing",
    "模型由合成数据训练，其风险分不影响结论",
)
_SIMULATED = Bilingual(
    "the model was trained with a simulated enclave", "模型是在模拟的可信执行环境中训练的"
)

_BASE = Bilingual(
    "the risk is from the base model, which comes with kanhe", "风险分由 kanhe 自带的基础模型给出"
)


def model_notes(assessment: Assessment, language: Language) -> Iterator[str]:
    if assessment.model and assessment.model.base:
        yield in_language(_BASE, language)
    if assessment.model and not assessment.model.decides:
        yield in_language(_SYNTHETIC, language)
    if assessment.model and assessment.model.protection == "simulated":
        yield in_language(_SIMULATED, language)


def risk_figure(risk: float) -> str:
    return f"{risk:.2f}" if risk >= 0.1 else f"{risk:.4f}"
