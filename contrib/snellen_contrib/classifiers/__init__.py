"""Other people's classifiers, and those that need torch."""

from snellen import Algorithm

ALGORITHMS = [
    Algorithm(
        name="sklearn",
        kind="classifier",
        target=f"{__name__}.scikit_learn:ScikitLearn",
        summary="Any scikit-learn classifier, by its import path.",
        citation="Pedregosa et al., JMLR 2011",
        licence="BSD-3-Clause",
    ),
    Algorithm(
        name="image-classifier",
        kind="classifier",
        target=f"{__name__}.image_classifier:ImageClassifier",
        summary="A trained network: a Hugging Face model, an ONNX file or a torch module.",
        requires=("transformers or onnxruntime",),
        install="'torch>=2.5.1' 'transformers>=5.18' 'onnxruntime>=1.19'",
        wraps="torch.nn.modules.module.Module",
    ),
    Algorithm(
        name="convnet",
        kind="classifier",
        target=f"{__name__}.convnet:ConvNet",
        summary="A small convolutional network, trained end to end.",
        requires=("torch",),
        install="'torch>=2.5.1'",
    ),
    Algorithm(
        name="fine-tuned",
        kind="classifier",
        target=f"{__name__}.fine_tuned:FineTuned",
        summary="A pretrained Hugging Face vision model, fine-tuned.",
        requires=("torch", "transformers"),
        install="'torch>=2.5.1' 'transformers>=5.18'",
    ),
]
