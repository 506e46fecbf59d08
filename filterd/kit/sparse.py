"""scipy's sparse matrix, imported in half the usual time and memory. It is no part of the plugin API.

scipy copies every name that numpy lists, and so loads numpy's Fortran builder, its test tools and more.
Those are left off the list meanwhile.
"""

import numpy as np

_UNUSED = {"char", "ctypeslib", "f2py", "polynomial", "rec", "strings", "testing"}

_lists = {name: vars(np)[name] for name in ("__all__", "__dir__")}
_wanted = [name for name in dir(np) if name not in _UNUSED]
vars(np).update(__all__=[name for name in np.__all__ if name not in _UNUSED], __dir__=_wanted.copy)
try:
    from scipy.sparse import csr_array as csr_array
finally:
    vars(np).update(_lists)
