"""A tanh that vectorises, which numba's does not."""

from neural.training.jit import Numbers, leaf


@leaf
def tanh_in_place(table: Numbers) -> None:
    """Right to 1e-11, or to the table's precision.

    p / q starts as tanh(x / 8) by Lambert's continued fraction. The angle is then doubled three
    times, by tanh(2y) = 2 tanh(y) / (1 + tanh(y)^2).
    """
    number = table.dtype.type
    one, most = number(1), number(20)  # beyond which tanh is 1 in any precision
    for row in range(len(table)):
        own = table[row]
        for f in range(len(own)):
            x = most if own[f] > most else own[f]
            y = (-most if x < -most else x) * number(1 / 8)
            square = y * y
            p = y * (one + square * (number(1 / 9) + square * number(1 / 945)))
            q = one + square * (number(4 / 9) + square * number(1 / 63))
            for _ in range(3):
                p, q = number(2) * p * q, p * p + q * q
            own[f] = p / q
