"""AlphaGo's networks and search, for engines of your own.

>>> import hayago
>>> position = hayago.Position()
>>> position.play("Q16")
>>> policy, value = hayago.Model().evaluate([position])
>>> policy.shape, value.shape
((1, 361), (1,))
"""

from hayago._native import (
    VERSION,
    BackendError,
    Candidate,
    Model,
    Pending,
    Position,
    Searcher,
    SearchResult,
)

__version__ = VERSION
PASS = 361

__all__ = [
    "PASS",
    "BackendError",
    "Candidate",
    "Model",
    "Pending",
    "Position",
    "SearchResult",
    "Searcher",
]
