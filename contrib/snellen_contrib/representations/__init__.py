"""Other people's representations."""

from snellen import Algorithm


def _pretrained(
    name: str, summary: str, citation: str = "", licence: str = "", **parameters: str
) -> Algorithm:
    return Algorithm(
        name=name,
        kind="representation",
        target=f"{__name__}.hugging_face:HuggingFace",
        summary=summary,
        parameters=parameters,
        requires=("torch", "transformers"),
        install="'torch>=2.5.1' 'transformers>=5.18'",
        citation=citation,
        licence=licence,
    )


ALGORITHMS = [
    _pretrained("hugging-face", "Any Hugging Face vision model: hugging-face,model=OWNER/NAME."),
    _pretrained(
        "dinov2",
        "DINOv2-small, a vision transformer trained without labels.",
        "Oquab et al., TMLR 2024",
        "Apache-2.0",
        model="facebook/dinov2-small",
    ),
    _pretrained(
        "resnet",
        "The last pooled layer of a ResNet-50 trained on ImageNet.",
        "He, Zhang, Ren & Sun, CVPR 2016",
        "Apache-2.0",
        model="microsoft/resnet-50",
    ),
]
