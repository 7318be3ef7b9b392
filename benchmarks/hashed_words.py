"""An embedder with vectors as long as the default model's, and next to no cost."""

import zlib

import numpy as np


class HashedWords:
    name = "hashed-words"

    def embed(self, texts: list[str]) -> np.ndarray:
        vectors = np.zeros((len(texts), 384), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in text.lower().split():
                vector[zlib.crc32(word.encode()) % len(vector)] += 1
        return vectors
