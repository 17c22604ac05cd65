import numpy as np
import pytest
from scipy import fft

from snellen_plugins.representations.filter_banks import Gabor, Wavelet, gabor_responses


def test_a_gabor_bank_that_covers_the_spectrum_is_inverted_by_its_duals():
    down, across = gabor_responses((64, 64), 1 / np.array([16, 8, 4, 2]), np.arange(8) * np.pi / 4, 0.4)
    filters = down[:, :, None] * across[:, None, :]
    cover = np.square(filters).sum(axis=0)
    assert (cover.min(), cover.max()) == pytest.approx((0.346, 1.497), abs=1e-3)
    image = np.random.default_rng(0).random((64, 64))
    bands = fft.ifft2(fft.fft2(image) * filters)
    assert np.abs(fft.ifft2((fft.fft2(bands) * filters / cover).sum(axis=0)) - image).max() < 1e-12


@pytest.mark.parametrize("bank", [Gabor, Wavelet])
@pytest.mark.parametrize("shape", [(64, 64), (37, 150)])
def test_the_full_coefficients_give_the_image_back(bank, shape):
    image, algorithm = np.random.default_rng(1).random(shape), bank(pool=False)
    assert np.abs(algorithm.decode(algorithm.encode([image]))[0] - image).max() < 1e-5


def test_gabor_energies_are_those_of_the_coefficients():
    image = np.random.default_rng(2).normal(size=(40, 50))
    image -= image.mean()
    bands = Gabor(pool=False).encode([image])[0, image.size :].reshape(16, -1)
    assert Gabor().encode([image])[0, 1:] == pytest.approx(
        np.log(np.square(bands).sum(axis=1) / image.size) / 2, abs=1e-4
    )


def test_haar_on_four_values():
    # Two equal rows multiply every coefficient of one row by √2.
    image, haar = np.array([[4, 6, 10, 12]] * 2) / np.sqrt(2), Wavelet(pool=False, wavelet="haar", levels=1)
    code = haar.encode([image])
    assert code[0][np.abs(code[0]) > 1e-5] == pytest.approx([7.0711, 15.5563, -1.4142, -1.4142], abs=1e-4)
    assert np.square(code).sum() == pytest.approx(296)
    assert haar.decode(code)[0] == pytest.approx(image)


def test_energies_take_images_of_any_size():
    images = [np.ones((20, 33)), np.random.default_rng(3).random((64, 17))]
    assert Gabor().encode(images).shape == (2, 17)
    assert np.isfinite(Wavelet().encode(images)).all()
