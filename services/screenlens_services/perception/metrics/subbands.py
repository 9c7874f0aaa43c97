"""Subband entropy (Rosenholtz, Li and Nakano 2007), on a steerable pyramid of real FFTs."""

import math
from collections.abc import Iterator
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

import screenlens_native as native
from screenlens_services.perception.metrics.clutter_lab import Plane

_SCALE_COUNT, _ORIENTATION_COUNT = 3, 4
_BAND_COUNT = _SCALE_COUNT * _ORIENTATION_COUNT + 2
_WEIGHTS = (1, 1 / 16, 1 / 16)
_MIN_CHROMA_RANGE = 0.008
_RELATIVE_NOISE_FLOOR = 1e-5
"""A band that varies by less than this fraction of its channel's range is rounding error."""
_ABSOLUTE_NOISE_FLOOR = 2e-5
"""On some processors, a uniform colour's values differ along a row by less than this."""
_WRAP_MARGIN_PIXELS = 64

_Spectrum = NDArray[np.complex64]


def compute_subband_entropy(lab: Plane) -> float:
    """Return the weighted mean entropy of the subbands of `convert_to_clutter_lab`'s output."""
    height, width = lab.shape[1:]
    ranges = [float(np.ptp(channel)) for channel in lab]
    varying_channels = [
        c for c in range(3) if ranges[c] > (_MIN_CHROMA_RANGE if c else _ABSOLUTE_NOISE_FLOOR)
    ]
    if not varying_channels:
        return 0
    (top, bottom), (left, right) = _compute_padding(height), _compute_padding(width)
    spectra = [
        _compute_half_spectrum(lab[c] - lab[c, 0, 0], top, bottom, left, right)
        for c in varying_channels
    ]
    total = 0.0
    for scale, mask in _iter_band_filters(top + height + bottom, left + width + right):
        rows, columns = math.ceil(height / 2**scale), math.ceil(width / 2**scale)
        bins = max(1, math.ceil(math.sqrt(rows * columns)) - 1)
        for channel, spectrum in zip(varying_channels, spectra, strict=True):
            band = _extract_band(spectrum, mask)[top >> scale :, left >> scale :][:rows, :columns]
            noise = max(_RELATIVE_NOISE_FLOOR * ranges[channel], _ABSOLUTE_NOISE_FLOOR)
            total += _WEIGHTS[channel] * native.histogram_entropy(band, bins, noise)
    return total / _BAND_COUNT / sum(_WEIGHTS)


def _compute_padding(length: int) -> tuple[int, int]:
    """Return the padding before and after, for a fast DFT size that halves at every scale."""
    step = 2 ** (_SCALE_COUNT + 1)

    def get_optimal_dft_size(min_length: int) -> int:
        return int(step * cv2.getOptimalDFTSize(-(-min_length // step)))

    if get_optimal_dft_size(length) == length:
        return 0, 0
    margin = _WRAP_MARGIN_PIXELS if length > _WRAP_MARGIN_PIXELS else 0
    return margin, get_optimal_dft_size(length + 2 * margin) - length - margin


def _compute_half_spectrum(channel: Plane, *padding: int) -> _Spectrum:
    """Return the DFT at non-negative x frequencies. The padding wraps, as the DFT itself does."""
    top, bottom, left, right = padding
    padded = cv2.copyMakeBorder(channel, top, bottom, left, right, cv2.BORDER_WRAP)
    spectrum = cv2.dft(padded, flags=cv2.DFT_COMPLEX_OUTPUT | cv2.DFT_SCALE)
    return spectrum.view(np.complex64)[:, : padded.shape[1] // 2 + 1, 0].copy()


def _extract_band(spectrum: _Spectrum, mask: Plane | _Spectrum) -> Plane:
    """Filter and invert the spectrum at the mask's scale: a small mask keeps low frequencies."""
    middle, columns = len(mask) // 2, mask.shape[1]
    # OpenCV needs a full-width buffer, but does not read its other half for a real output.
    buffer = np.empty((len(mask), 2 * columns - 2, 1), np.complex64)
    for rows in (slice(middle), slice(-middle, None)):
        np.multiply(spectrum[rows, :columns], mask[rows], out=buffer[rows, :columns, 0])
    return cast(Plane, cv2.idft(buffer.view(np.float32), flags=cv2.DFT_REAL_OUTPUT))


def _iter_band_filters(height: int, width: int) -> Iterator[tuple[int, Plane | _Spectrum]]:
    """Yield each band's scale and its frequency response on the half spectrum."""
    for scale in range(_SCALE_COUNT + 1):
        # 1 is the highest frequency of this scale.
        frequencies_y = 2 * np.fft.fftfreq(height >> scale).astype(np.float32)[:, None]
        frequencies_x = 2 * np.fft.rfftfreq(width >> scale).astype(np.float32)
        radius = np.sqrt(frequencies_y**2 + frequencies_x**2).clip(1e-9)
        octave = np.log2(radius)
        low_pass = _compute_raised_cosine(-1 - octave)
        if scale == 0:
            yield scale, _compute_raised_cosine(octave)
        if scale == _SCALE_COUNT:
            yield scale, low_pass
            return
        band_pass = low_pass * _compute_raised_cosine(octave + 1)
        for angle in np.linspace(0, math.pi, _ORIENTATION_COUNT, endpoint=False).tolist():
            cosine = (frequencies_x * math.cos(angle) + frequencies_y * math.sin(angle)) / radius
            yield scale, 1j * (band_pass * cosine * cosine * cosine)


def _compute_raised_cosine(octave: Plane) -> Plane:
    """Return a ramp from 0 at octave -1 to 1 at 0. Its square and its reflection's sum to 1."""
    response: Plane = np.sin((octave.clip(-1, 0) + 1) * (math.pi / 2))
    return response
