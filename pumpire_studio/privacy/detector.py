"""Faces in one image, by YuNet (Wu, Peng and Yu, 2023)."""

import cv2
import numpy as np

from pumpire_studio.core.masks import Box
from pumpire_studio.privacy.boxes import clipped

_SCALE = 0.75  # halves the time, and still shows the network a 20 px face at 15 px
_COARSE_SIDE_PX = 320  # a second look, for a face that fills the image
_CANDIDATE_SCORE, _CERTAIN_SCORE, _CONFIRMED_SCORE = 0.4, 0.85, 0.75
_SAME_FACE_OVERLAP = 0.3
_CLOSE_UP_PX = 128


class FaceDetector:
    """Not to be shared between threads."""

    def __init__(self, weights: bytes) -> None:
        level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)  # it warns of a target never set
        self._network, self._close_up_network = (
            cv2.FaceDetectorYN.create(
                "onnx", np.frombuffer(weights, np.uint8), np.empty(0, np.uint8), (_CLOSE_UP_PX,) * 2, _CANDIDATE_SCORE
            )
            for _ in range(2)
        )
        cv2.utils.logging.setLogLevel(level)

    def find(self, rgb: np.ndarray) -> list[Box]:
        image = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
        scales = [_SCALE, coarse] if (coarse := _COARSE_SIDE_PX / max(image.shape)) < _SCALE / 2 else [_SCALE]
        found = np.concatenate([self._candidates(image, scale) for scale in scales])
        distinct = cv2.dnn.NMSBoxes(found[:, :4].tolist(), found[:, 4].tolist(), 0, _SAME_FACE_OVERLAP)
        return sorted(
            box
            for x, y, width, height, score in found[list(distinct)]
            if (box := clipped((x, y, x + width, y + height), (image.shape[1], image.shape[0])))
            and (score >= _CERTAIN_SCORE or self._score_close_up(image, box) >= _CONFIRMED_SCORE)
        )

    def _candidates(self, image: np.ndarray, scale: float) -> np.ndarray:
        """(n, 5): x, y, width, height and score."""
        size = max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1)
        small = cv2.resize(image, size, interpolation=cv2.INTER_LINEAR if scale > 0.5 else cv2.INTER_AREA)
        self._network.setInputSize(size)
        return _detect(self._network, small) / (scale, scale, scale, scale, 1)

    def _score_close_up(self, image: np.ndarray, box: Box) -> float:
        """A face scores higher when it is centred at a good size, mirrored or not. A chance pattern falls apart."""
        side = 2 * max(box[2] - box[0], box[3] - box[1])
        crop = cv2.getRectSubPix(image, (side, side), ((box[0] + box[2]) / 2, (box[1] + box[3]) / 2))
        method = cv2.INTER_AREA if side > _CLOSE_UP_PX else cv2.INTER_LINEAR
        crop = cv2.resize(crop, (_CLOSE_UP_PX, _CLOSE_UP_PX), interpolation=method)
        scores = []
        for view in (crop, cv2.flip(crop, 1)):
            found = _detect(self._close_up_network, view)
            central = np.abs(found[:, :2] + found[:, 2:4] / 2 - _CLOSE_UP_PX / 2).max(axis=1) < _CLOSE_UP_PX / 4
            scores.append(found[central, 4].max(initial=0))
        return float(np.mean(scores))


def _detect(network: cv2.FaceDetectorYN, image: np.ndarray) -> np.ndarray:
    _, faces = network.detect(image)
    return np.empty((0, 5)) if faces is None else faces[:, [0, 1, 2, 3, -1]].astype(float)
