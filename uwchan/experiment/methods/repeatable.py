"""Making a user's code give the same numbers in every run, though it draws from generators of its own."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from numpy.random import bit_generator


def seed_everything(seed: int) -> None:
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


@contextmanager
def repeatable() -> Iterator[None]:
    """For this block alone, every generator is seeded and PyTorch sums on one thread."""
    with ExitStack() as undo:
        undo.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        undo.callback(random.setstate, random.getstate())
        # This is where `default_rng()` gets its seed when it is given none.
        undo.callback(setattr, bit_generator, "randbits", vars(bit_generator)["randbits"])
        vars(bit_generator)["randbits"] = random.getrandbits
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_rng_state, torch.get_rng_state())
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        seed_everything(0)
        yield
