"""An embedder that costs nothing, for tests that are not about meaning."""

import zlib

import numpy as np

SPEC = "tests.word_counts:WordCounts"


class WordCounts:
    name = "word-counts"

    def embed(self, texts):
        vectors = np.zeros((len(texts), 48))
        for vector, text in zip(vectors, texts, strict=True):
            for word in text.lower().split():
                vector[zlib.crc32(word.encode()) % len(vector)] += 1
        return vectors
