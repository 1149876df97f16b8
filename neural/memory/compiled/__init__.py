"""`MemNN` on a processor, through numba. torch would spend most of its time on padding.

The network is linear in its bags of words. So with few terms it comes down to two small tables,
which torch makes and differentiates, and the kernels add up their rows:

- `fits[k, term]` is what a term of the k-th sentence of x adds to the fit of each term of a memory,
  and then to the weights of the three time features;
- `replies[k, term]` is what it adds to the score of each answer.
"""

from neural.memory.compiled.hops import picks_and_bags
from neural.memory.compiled.losses import Losses

__all__ = ["Losses", "picks_and_bags"]
