"""Arrow columns of labels as integer codes."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lossaudit.arrays import Bools, Ints

NO_LABEL = "(missing)"


def plain(labels: pa.Array) -> pa.Array:
    """The labels without their dictionary."""
    return labels.dictionary_decode() if pa.types.is_dictionary(labels.type) else labels


def as_words(labels: pa.Array) -> pa.DictionaryArray:
    """A column with few values as a dictionary of text, in which a null has a name too."""
    if labels.null_count:
        labels = pc.fill_null(plain(labels).cast(pa.string()), NO_LABEL)
    encoded = labels if pa.types.is_dictionary(labels.type) else labels.dictionary_encode()
    return pa.DictionaryArray.from_arrays(
        encoded.indices.cast(pa.int32()), encoded.dictionary.cast(pa.string()), safe=False
    )


def is_among(words: pa.DictionaryArray, wanted: Sequence[str]) -> Bools:
    return np.isin(np.array(words.dictionary.to_pylist(), object), np.array(wanted, object))[words.indices.to_numpy()]


def word_codes(words: pa.ChunkedArray, known: Sequence[str]) -> Ints:
    """Each row's place in `known`."""
    place = {word: index for index, word in enumerate(known)}
    codes = np.empty(len(words), np.int32)
    start = 0
    for chunk in words.chunks:
        places = np.array([place.get(word, 0) for word in chunk.dictionary.to_pylist()], np.int32)
        codes[start : start + len(chunk)] = places[0] if len(places) == 1 else places.take(chunk.indices.to_numpy())
        start += len(chunk)
    return codes


def count_words(columns: Sequence[pa.DictionaryArray]) -> dict[tuple[str, ...], int]:
    """How many rows have each combination of values."""
    dictionaries = [column.dictionary.to_pylist() for column in columns]
    shape = tuple(map(len, dictionaries))
    if not len(columns[0]) or max(shape) == 1:
        return {tuple(words[0] for words in dictionaries): len(columns[0])} if len(columns[0]) else {}
    flat = np.ravel_multi_index([column.indices.to_numpy() for column in columns], shape)
    if np.prod(shape, dtype=float) <= len(flat):
        counts = np.bincount(flat)
        found, counts = np.flatnonzero(counts), counts[counts > 0]
    else:
        found, counts = np.unique(flat, return_counts=True)
    combined: dict[tuple[str, ...], int] = {}
    for *places, count in zip(*np.unravel_index(found, shape), counts.tolist(), strict=True):
        key = tuple(words[place] for words, place in zip(dictionaries, places, strict=True))
        combined[key] = combined.get(key, 0) + count
    return combined


def encode(labels: pa.ChunkedArray) -> tuple[Ints, pa.Array]:
    """Each row's code, −1 for a null, and the labels that the codes stand for. Equal codes mean equal labels."""
    encoded = labels.dictionary_encode()
    indices = pa.chunked_array([chunk.indices for chunk in encoded.chunks], pa.int32())
    return (indices.fill_null(-1) if indices.null_count else indices).to_numpy(), encoded.chunks[-1].dictionary


def renumber(keys: Ints) -> tuple[Ints, Ints]:
    """Codes from 0 for any integers, and the integer that each stands for."""
    codes, distinct = encode(pa.chunked_array([keys]))
    return codes, distinct.to_numpy()


def run_starts(values: Ints) -> Ints:
    """Where each run of equal values starts."""
    return np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]])[: len(values)])
