import itertools

from openended.base.seeding import Stream, create_rng


def test_equal_arguments_produce_equal_streams():
    first, second = (create_rng(3, Stream.ROLLOUT, 7).random(4) for _ in range(2))
    assert first.tolist() == second.tolist()


def test_no_two_seeds_purposes_or_indices_share_a_stream():
    index_tuples = [
        indices for length in range(4) for indices in itertools.product(range(3), repeat=length)
    ]
    arguments = list(itertools.product([0, 1, 2, 2**32 - 1], Stream, index_tuples))
    draws = {create_rng(seed, stream, *indices).bytes(16) for seed, stream, indices in arguments}
    assert len(draws) == len(arguments)
