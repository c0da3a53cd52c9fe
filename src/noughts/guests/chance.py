"""The generators of random numbers that an agent can draw from.

A copy of a process repeats its parent's numbers, which would make chance look like certainty, so
each copy seeds them all anew. And a generator that has moved is a sure sign of chance, where any
number of repeated questions could miss a rare move.
"""

import os
import pickle
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any


def is_a_generator(thing: object) -> bool:
    """Whether it is one of Python's, NumPy's or torch's."""
    kinds: list[type] = [random.Random]
    if numpy := sys.modules.get("numpy.random"):
        kinds += [numpy.Generator, numpy.RandomState, numpy.BitGenerator]
    if torch := sys.modules.get("torch"):
        kinds.append(torch.Generator)
    return isinstance(thing, tuple(kinds))


class Chance:
    """Seeds, watches, saves and restores the shared generators and an agent's own."""

    def __init__(self, private: Sequence[Any]) -> None:
        """`private` holds the agent's own generators, and may grow."""
        self._private = private
        # It seeds the generators that the agent makes with no seed.
        self._seeds = random.Random()
        self._system_draws = 0
        self._seeded: tuple[int, list[Any]] | None = None

    def reseed(self, seed: int) -> None:
        if self._seeded and self._seeded[0] == seed and not self.has_moved():
            return
        self._seeds.seed(seed)
        for generator in self._generators():
            _seed(generator, self._seeds.getrandbits(32))
        self._system_draws = 0
        self._seeded = (seed, self.states())

    def has_moved(self) -> bool:
        """Whether anything was drawn since `reseed`."""
        if self._seeded is None:
            return False
        return self._system_draws > 0 or self.states() != self._seeded[1]

    def states(self) -> list[Any]:
        return [_state(generator) for generator in self._generators()]

    def saved(self) -> list[tuple[Any, Any]]:
        return list(zip(self._generators(), self.states(), strict=True))

    def restore(self, saved: list[tuple[Any, Any]]) -> None:
        for generator, state in saved:
            _restore(generator, state)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Counts draws on the system's own randomness, and seeds new generators from ours."""
        system_bytes, plain_seed = os.urandom, random.Random.seed

        def counted_bytes(count: int) -> bytes:
            self._system_draws += 1
            return system_bytes(count)

        def new_seed(bits: int = 128) -> int:
            self._system_draws += 1
            return self._seeds.getrandbits(bits)

        def seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
            plain_seed(generator, new_seed() if a is None else a, version)

        with ExitStack() as stack:
            _replace(stack, os, "urandom", counted_bytes)
            _replace(stack, random, "_urandom", counted_bytes)
            _replace(stack, random.Random, "seed", seed)
            if numpy := sys.modules.get("numpy.random.bit_generator"):
                _replace(stack, numpy, "randbits", new_seed)
            yield

    def _generators(self) -> list[Any]:
        shared = [random.random.__self__]  # type: ignore[attr-defined]
        if numpy := sys.modules.get("numpy.random"):
            shared.append(numpy.mtrand._rand)
        if torch := sys.modules.get("torch"):
            shared.append(torch.default_generator)
        private = (getattr(one, "bit_generator", one) for one in self._private)
        every = {id(one): one for one in (*shared, *private)}
        return [one for one in every.values() if not isinstance(one, random.SystemRandom)]


def _replace(stack: ExitStack, owner: object, name: str, function: Callable[..., Any]) -> None:
    if hasattr(owner, name):
        stack.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, function)


def _seed(generator: Any, seed: int) -> None:
    if hasattr(generator, "manual_seed"):
        generator.manual_seed(seed)
    elif hasattr(generator, "seed"):
        generator.seed(seed)
    else:
        generator.state = type(generator)(seed).state


def _state(generator: Any) -> Any:
    """Gives a generator's state in a form that can be compared with `==`."""
    if isinstance(generator, random.Random):
        return generator.getstate()
    if hasattr(generator, "manual_seed"):
        return generator.get_state().numpy().tobytes()
    if hasattr(generator, "get_state"):
        return pickle.dumps(generator.get_state(legacy=False))
    return pickle.dumps(generator.state)


def _restore(generator: Any, state: Any) -> None:
    if isinstance(generator, random.Random):
        generator.setstate(state)
    elif hasattr(generator, "manual_seed"):
        generator.set_state(sys.modules["torch"].ByteTensor(list(state)))
    elif hasattr(generator, "set_state"):
        generator.set_state(pickle.loads(state))
    else:
        generator.state = pickle.loads(state)
