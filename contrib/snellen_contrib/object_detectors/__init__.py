"""Other people's detectors of boxes."""

from snellen import Algorithm

ALGORITHMS = [
    Algorithm(
        name="object-detector",
        kind="object-detector",
        target=f"{__name__}.hugging_face:HuggingFaceDetector",
        summary="Any Hugging Face object detector: object-detector,model=OWNER/NAME.",
        requires=("torch", "transformers"),
        install="'torch>=2.5.1' 'transformers>=5.18'",
    )
]
