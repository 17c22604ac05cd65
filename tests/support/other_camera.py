"""A camera simulator that shares no code with Snellen: OpenCV and Pillow do all of its processing."""

import io

import cv2
import numpy as np
import PIL.Image

FINE = 6  # samples along a pixel's side


def chessboard(rng, blur=0.7, size=(288, 224), square=29.3):
    """From 0 to 1, through a lens and integrated over each pixel; and its junctions."""
    angle, centre = rng.uniform(0.15, 0.65), np.array(size) / 2 + rng.uniform(-0.5, 0.5, 2)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    x, y = ((np.arange(FINE * n) + 0.5) / FINE - 0.5 - middle for n, middle in zip(size, centre, strict=True))
    u, v = (np.sin(np.pi / square * (a * x + b * y[:, None])) * square / np.pi for a, b in turn)
    fine = (np.clip(2 * FINE * u, -1, 1) * np.clip(2 * FINE * v, -1, 1) + 1) / 2
    blurred = cv2.GaussianBlur(fine.astype(np.float32), (0, 0), blur * FINE)
    xy = np.mgrid[-9:10, -9:10].reshape(2, -1).T * square @ turn + centre
    return cv2.resize(blurred, size, interpolation=cv2.INTER_AREA), xy[
        ((xy > 12) & (xy < np.subtract(size, 13))).all(1)
    ]


def eight_bits(frame):
    return np.rint(frame).clip(0, 255).astype(np.uint8)


def smoothed(frame, sigma=0.8):
    return cv2.GaussianBlur(frame, (0, 0), sigma)


def sharpened(frame, amount=1.0, radius=1.5):
    return cv2.addWeighted(frame, 1 + amount, smoothed(frame, radius), -amount, 0)


def demosaiced(frame, method=cv2.COLOR_BayerRG2RGB):
    return cv2.cvtColor(eight_bits(frame), method).astype(np.float32)


def compressed(frame, quality=75):
    PIL.Image.fromarray(eight_bits(frame)).save(file := io.BytesIO(), "JPEG", quality=quality)
    return np.asarray(PIL.Image.open(file), np.float32)


def frames(board, rng, process=lambda frame: frame, count=8, read=3.0, gain=0.0, dark=70, contrast=110):
    light = dark + contrast * board
    shot = (gain * rng.poisson(light / gain) if gain else light for _ in range(count))
    return [eight_bits(process((own + rng.normal(0, read, light.shape)).astype(np.float32))) for own in shot]
