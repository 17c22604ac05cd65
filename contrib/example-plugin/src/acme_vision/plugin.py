"""What this package offers. A target is imported only when it is run."""

import snellen

snellen_api_version = 1


@snellen.hookimpl
def snellen_algorithms():
    target = "acme_vision.algorithm:AcmeVision"
    return [
        snellen.Algorithm(name="acme-vision", kind="detector", target=target, summary="Spots' centroids.")
    ]


@snellen.hookimpl
def snellen_studies():
    summary = "Does it find the same points in a mirror image?"
    return [
        snellen.Study(name="mirror", kind="detector", target="acme_vision.mirror:Mirror", summary=summary)
    ]


@snellen.hookimpl
def snellen_datasets():
    target, summary = "acme_vision.stacks:StackLayout", "Frames in one NAME.stack.npy file."
    return [snellen.Dataset(name="stack", target=target, summary=summary, kinds=["detector"])]
