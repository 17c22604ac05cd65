"""Our representations. Each side gets the pixels that it asks for, and is fitted on the clock if it learns."""

import cv2
import faiss
import numpy as np
import pywt
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from skimage import filters, measure
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPRegressor

import snellen
from races import Race, row
from races.inputs import floats, photograph, shapes, tiles

_HOG = cv2.HOGDescriptor((32, 32), (16, 16), (8, 8), (8, 8), 9)


def encoding(name, images):
    algorithm, ready = snellen.load(name), floats(images)
    return lambda: algorithm.encode(ready)


def learning(name, images):
    algorithm, ready = snellen.load(name), floats(images)
    return lambda: (algorithm.fit(ready), algorithm.encode(ready))[1]


def keypoints(xy):
    """OpenCV's cell is 1.5 times a keypoint's size, so these cover 16 pixels, as ours do."""
    return [cv2.KeyPoint(x, y, 8 / 3, 0) for x, y in np.asarray(xy, float).tolist()]


def grid(image):
    return keypoints(8 * np.indices(np.array(image.shape[::-1]) // 8 - 1).reshape(2, -1).T + 7.5)


def silhouette(image):
    return cv2.threshold(image, 0, 1, cv2.THRESH_OTSU)[1]


@row("fourier", "20 silhouettes", "scikit-image `find_contours`, FFT")
def fourier(scale):
    def peer(image):
        smooth = cv2.GaussianBlur(image / np.float32(255), (0, 0), 0.7)
        level = cv2.threshold(image, 0, 1, cv2.THRESH_OTSU)[0] / 255
        contour = max(measure.find_contours(smooth, level), key=len) @ [1j, 1]
        along = np.append(0, np.abs(np.diff(contour)).cumsum())
        series = np.abs(
            fft.fft(np.interp(np.arange(1024) * along[-1] / 1024, along, contour))[np.r_[1:17, -16:0]]
        )
        return np.sqrt(series / np.linalg.norm(series))

    images = shapes(20 * scale)
    return Race(encoding("fourier", images), lambda: np.array([peer(image) for image in images]))


@row("moments", "20 silhouettes, to order 20", "scikit-image `moments_central`, `moments_normalized`")
def moments(scale):
    def peer(image):
        return measure.moments_normalized(
            measure.moments_central(silhouette(image).astype(float), order=20), 20
        )

    images = shapes(20 * scale)
    return Race(encoding("moments", images), lambda: np.array([peer(image) for image in images]))


@row("hu", "20 silhouettes", "OpenCV `threshold`, `moments`, `HuMoments`")
def hu(scale):
    images = shapes(20 * scale)
    return Race(
        encoding("hu", images), lambda: np.array([cv2.HuMoments(cv2.moments(silhouette(i))) for i in images])
    )


@row("pgh", "10 silhouettes, encoded and compared with 10")
def pgh(scale):
    ours, images = snellen.load("pgh"), floats(shapes(10 * scale))
    library = ours.encode(images[:10])
    return Race(lambda: ours.distances(ours.encode(images), library))


@row("gabor", "every coefficient of 16 filters on 128×128", "scikit-image `gabor`")
def gabor(scale):
    images = tiles(10, False, 128)[0][:scale]
    bank = [(0.5 / 2**octave, turn * np.pi / 4) for octave in range(4) for turn in range(4)]

    def peer(image, frequency, angle):  # a σ of 0.4f in the spectrum is 1 / (0.8πf) in the image
        width = 1 / (0.8 * np.pi * frequency)
        return filters.gabor(image, frequency, angle, sigma_x=width, sigma_y=width)

    return Race(
        encoding("gabor,pool=false", images), lambda: [peer(i, *f) for i in floats(images) for f in bank]
    )


@row("gabor", "the energies of 16 filters, 10 × 128×128")
def gabor_energies(scale):
    return Race(encoding("gabor", tiles(10 * scale, False, 128)[0]))


@row("wavelet", "band energies, 10 × 128×128", "PyWavelets `wavedec2`")
def wavelet(scale):
    def peer(image):
        levels = pywt.wavedec2(image, "db2", "periodization", 3)[1:]
        return np.log([np.square(band).mean() for level in levels for band in level])

    images = tiles(10 * scale, False, 128)[0]
    ready = floats(images)
    return Race(encoding("wavelet", images), lambda: np.array([peer(image) for image in ready]))


@row("pixels", "200 × 32×32, colour", "numpy `stack`")
def pixels(scale):
    images = tiles(200 * scale)[0]
    ready = floats(images)
    return Race(encoding("pixels", images), lambda: np.stack(ready).reshape(len(ready), -1))


@row("pca", "64 components of 500 × 32×32", "scikit-learn `PCA`")
def pca(scale):
    images = tiles(500 * scale, False)[0]
    ready = floats(images)
    return Race(
        learning("pca", images),
        lambda: PCA(64, random_state=0).fit_transform(np.reshape(ready, (len(ready), -1))),
        lambda found: f"variance {found.var(axis=0).sum():.3f}",
    )


@row("autoencoder", "40 updates on 320 × 32×32", "scikit-learn `MLPRegressor`, which it wraps")
def autoencoder(scale):
    images = tiles(320 * scale, False)[0]
    rows = np.reshape(floats(images), (len(images), -1))
    network = MLPRegressor(hidden_layer_sizes=(64, 32, 64), activation="tanh", batch_size=64, max_iter=8)
    return Race(
        learning(f"autoencoder,steps={40 * scale}", images), lambda: network.fit(rows, rows).predict(rows)
    )


for _colour in False, True:

    @row("hog", f"200 × 32×32, {'colour' if _colour else 'grey'}", "OpenCV `HOGDescriptor`")
    def hog(scale, colour=_colour):
        images = tiles(200 * scale, colour)[0]
        ours = encoding(f"hog,colour={str(colour).lower()}", images)
        return Race(ours, lambda: np.array([_HOG.compute(image) for image in images]))


@row("mirrored", "`hog` of 200 × 32×32, colour", "OpenCV `flip`, `HOGDescriptor`")
def mirrored(scale):
    images = tiles(200 * scale)[0]
    return Race(
        encoding("mirrored", images),
        lambda: np.array([_HOG.compute(image) + _HOG.compute(cv2.flip(image, 1)) for image in images]) / 2,
    )


@row("sift", "dense, every 8 pixels of 320×240", "OpenCV SIFT's `compute`")
def dense_sift(scale):
    image, ours, peer = photograph(scale, 320), snellen.load("sift"), cv2.SIFT.create()
    places = grid(image)
    return Race(
        lambda: ours.dense(image),
        lambda: peer.compute(image, places)[1],
        lambda found: f"{found.size // 128:,}",
    )


@row("sift", "at 400 corners of 320×240", "OpenCV SIFT's `compute`")
def sift(scale):
    image, ours, peer = photograph(scale, 320), snellen.load("sift,upright=true"), cv2.SIFT.create()
    found = snellen.load(f"harris,max_points={400 * scale}").detect(image)
    places = keypoints(found.xy)
    return Race(lambda: ours.describe(image, found), lambda: peer.compute(image, places))


def whitened(image, whitening, step=1):
    patches = sliding_window_view(image, (6, 6, 3))[::step, ::step].reshape(-1, 108)
    patches = patches - patches.mean(axis=1, keepdims=True)
    return patches / np.sqrt(patches.var(axis=1, keepdims=True) + np.float32(1e-4)) @ whitening


def triangles(patches, words):
    """The sums over the quadrants of 27 × 27 patches."""
    squares = (patches**2).sum(axis=1)[:, None] - 2 * patches @ words.T + (words**2).sum(axis=1)
    z = np.sqrt(np.maximum(squares, 0))
    f, halves = np.maximum(z.mean(axis=1, keepdims=True) - z, 0).reshape(27, 27, -1), (np.s_[:13], np.s_[13:])
    return np.array([f[rows, columns].sum(axis=(0, 1)) for rows in halves for columns in halves])


@row("patches", "100 × 32×32, colour", "float32 numpy")
def patches(scale):
    ours, images = snellen.load("patches"), floats(tiles(100 * scale)[0])
    ours.fit(images[:20])
    whitening = np.eye(108, dtype=np.float32)
    return Race(lambda: ours.encode(images), lambda: np.array([whitened(i, whitening, 6) for i in images]))


@row("patch-words", "triangle codes over 1,600 words, 5 × 32×32", "float32 numpy")
def patch_words(scale):
    ours, images = snellen.load("patch-words,words=1600,rounds=1"), floats(tiles(5 * scale)[0])
    ours.fit(images[:5])
    whitening = np.eye(108, dtype=np.float32)
    return Race(
        lambda: ours.encode(images),
        lambda: [triangles(whitened(i, whitening), ours.dictionary) for i in images],
    )


def words_of(name, scale, pooled):
    ours, images, peer = snellen.load(name), tiles(10 * scale, False, 128)[0], cv2.SIFT.create()
    ready, places = floats(images), grid(images[0])
    ours.fit(ready[:10])

    def code(image):
        descriptors = peer.compute(image, places)[1] / 512
        return pooled(descriptors, faiss.knn(descriptors, ours.dictionary, 1)[1][:, 0], ours.dictionary)

    return Race(lambda: ours.encode(ready), lambda: np.array([code(image) for image in images]))


@row("bow", "200 words of dense SIFT, 10 × 128×128", "OpenCV SIFT, faiss")
def bow(scale):
    return words_of("bow", scale, lambda _, nearest, words: np.bincount(nearest, minlength=len(words)))


@row("vlad", "32 words of dense SIFT, 10 × 128×128", "OpenCV SIFT, faiss")
def vlad(scale):
    members = np.eye(32, dtype=np.float32)
    return words_of(
        "vlad", scale, lambda found, nearest, words: members[:, nearest] @ (found - words[nearest])
    )
