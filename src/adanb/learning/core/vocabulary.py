"""Free text as terms: its words, and pairs of neighbouring words.

Scripts that are written without spaces have a word for each character, so their terms are
characters and pairs of them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD_OF_ITS_OWN = rf"([{_UNSPACED}]|[^\pL\pN\pM\s])"  # punctuation too: `£` and `?` say much
_LONG_NUMBER = r"\pN{5,}"  # a phone or order number recurs only as a kind
_ANY_NUMBER = "00000"
_START = "<start>"  # no text has this word, since `<` would stand alone
_MOST_TERMS = 200_000


@dataclass
class Vocabulary:
    """The terms of one column. Term `i` is `words[i]`, and the pairs follow the words."""

    words: list[str]
    pairs: np.ndarray  # (n_pairs,) rising; first word * len(words) + second word
    idf: np.ndarray  # (n_terms,) higher for a rarer term

    def __post_init__(self) -> None:
        if self.idf.shape != (len(self.words) + len(self.pairs),):
            raise ValueError("The vocabulary does not match its weights.")

    def __len__(self) -> int:
        return len(self.idf)

    @classmethod
    def fit_transform(cls, texts: pd.Series) -> tuple[Self, sparse.csr_array]:
        """Keep the commonest words, and the commonest pairs that recur."""
        tokens, rows = _tokenise(texts)
        encoded = tokens.dictionary_encode()
        found, codes = encoded.dictionary, encoded.indices.to_numpy()
        # In sorted order, so that the order of the rows does not matter.
        order = pc.sort_indices(found).to_numpy()
        kept = order[_commonest(np.bincount(codes, minlength=len(found))[order], least=1)]
        words = np.full(len(found), -1)
        words[kept] = np.arange(len(kept))
        words = words[codes]
        pairs, counts = np.unique(_pairs(words, rows, len(kept))[0], return_counts=True)
        pairs = pairs[_commonest(counts, least=2)]

        vocabulary = cls(found.take(kept).to_pylist(), pairs, np.ones(len(kept) + len(pairs)))
        terms = vocabulary._presence(words, rows, len(texts))
        n_texts_with = np.bincount(terms.indices, minlength=len(vocabulary))
        vocabulary.idf = (1 + np.log((1 + len(texts)) / (1 + n_texts_with))).astype(np.float32)
        return vocabulary, vocabulary._weigh(terms)

    def transform(self, texts: pd.Series) -> sparse.csr_array:
        """Return each text's known terms, weighted by `idf` and scaled to length 1."""
        tokens, rows = _tokenise(texts)
        words = self._word_index.get_indexer(tokens.to_pandas())
        return self._weigh(self._presence(words, rows, len(texts)))

    def name(self, term: int) -> str:
        """Return a term for people to read: `call...` opens a text, and `#####` is a long number.

        The start of a text, which every row has, has no name.
        """
        n_words = len(self.words)
        codes = [term] if term < n_words else divmod(int(self.pairs[term - n_words]), n_words)
        first, *others = (self.words[code].replace(_ANY_NUMBER, "#####") for code in codes)
        if first == _START:
            return "".join(f"{word}..." for word in others)
        return " ".join([first, *others])

    @cached_property
    def _word_index(self) -> pd.Index:
        return pd.Index(self.words, dtype=object)

    def _presence(self, words: np.ndarray, rows: np.ndarray, n_rows: int) -> sparse.csr_array:
        pairs, pair_rows = _pairs(words, rows, len(self.words))
        terms = pd.Index(self.pairs).get_indexer(pairs)
        terms = np.concatenate([words, np.where(terms < 0, -1, terms + len(self.words))])
        rows = np.concatenate([rows, pair_rows])
        places = rows[terms >= 0].astype(np.int32), terms[terms >= 0].astype(np.int32)
        return sparse.csr_array((np.ones(len(places[0]), bool), places), (n_rows, len(self)))

    def _weigh(self, presence: sparse.csr_array) -> sparse.csr_array:
        weights, lengths = self.idf[presence.indices], np.diff(presence.indptr)
        rows = np.repeat(np.arange(len(lengths)), lengths)
        weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        return sparse.csr_array((weights, presence.indices, presence.indptr), presence.shape)


def _tokenise(texts: pd.Series) -> tuple[pa.Array, np.ndarray]:
    """Return all the texts' words end to end, and the row of each."""
    plain = pa.chunked_array(pa.table({"text": texts.astype("str")})[0]).combine_chunks()
    plain = pc.utf8_lower(pc.utf8_normalize(plain, "NFKC"))
    plain = pc.replace_substring_regex(plain, _LONG_NUMBER, _ANY_NUMBER)
    plain = pc.replace_substring_regex(plain, _WORD_OF_ITS_OWN, r" \1 ")
    plain = pc.utf8_replace_slice(plain, 0, 0, f"{_START} ")
    by_row = pc.utf8_split_whitespace(pc.utf8_rtrim_whitespace(plain))
    return by_row.flatten(), pc.list_parent_indices(by_row).to_numpy()


def _pairs(words: np.ndarray, rows: np.ndarray, n_words: int) -> tuple[np.ndarray, np.ndarray]:
    is_pair = (rows[1:] == rows[:-1]) & (words[1:] >= 0) & (words[:-1] >= 0)
    return words[:-1][is_pair] * n_words + words[1:][is_pair], rows[1:][is_pair]


def _commonest(counts: np.ndarray, least: int) -> np.ndarray:
    most_first = np.argsort(-counts, kind="stable")[: _MOST_TERMS // 2]
    return np.sort(most_first[counts[most_first] >= least])
