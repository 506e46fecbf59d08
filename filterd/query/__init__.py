"""The one query language, with no I/O.

`tokens` turns an item into columns of tokens, and `syntax` turns a query into a tree whose leaves are runs of such
tokens. `matching` looks for the runs in one item, and the store's index, which is fed the same columns, looks for
them in all. So a query means the same in a search as in a rule.
"""

from filterd.query.matching import found_words, matches
from filterd.query.syntax import QueryError, parse

__all__ = ["QueryError", "found_words", "matches", "parse"]
