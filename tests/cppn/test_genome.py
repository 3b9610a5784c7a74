import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from openended.base.errors import InputError
from openended.cppn import Genome, Link, Node

SINGLE_LINK = Genome((Node(0, "identity"),), (Link(-1, 0, 0.5),))


def test_split_disables_the_link_and_inserts_a_node():
    split = SINGLE_LINK.split_link(0, "sin", bias=0.25)
    assert split.nodes == (Node(0, "identity"), Node(1, "sin", 0.25))
    assert split.links == (Link(-1, 0, 0.5, enabled=False), Link(-1, 1, 1.0), Link(1, 0, 0.5))
    assert split.has_link(-1, 0)
    assert not split.has_link(0, 1)


def test_deleting_a_node_deletes_its_links():
    looped = SINGLE_LINK.split_link(0, "sin").add_link(Link(1, 1, 2.0))
    assert looped.delete_node(1) == Genome(SINGLE_LINK.nodes, (Link(-1, 0, 0.5, enabled=False),))


def test_delete_link_undoes_add_link():
    assert SINGLE_LINK.add_link(Link(-2, 0, 1.0)).delete_link(1) == SINGLE_LINK


@given(st.lists(st.tuples(st.integers(0, 99), st.floats(-10, 10)), max_size=8))
def test_json_round_trip_is_exact(splits):
    genome = SINGLE_LINK
    for index, bias in splits:
        genome = genome.split_link(index % len(genome.links), "tanh", bias)
    assert Genome.from_dict(json.loads(json.dumps(genome.to_dict()))) == genome


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Node(0, "relu"), "activation"),
        (lambda: Node(-1, "sin"), "node id"),
        (lambda: Node(0, "sin", bias=float("inf")), "finite"),
        (lambda: Link(-1, 0, float("nan")), "finite"),
        (lambda: Genome((Node(1, "sin"),), ()), "including 0"),
        (lambda: SINGLE_LINK.add_link(Link(-1, 0, 1.0)), "at most one"),
        (lambda: SINGLE_LINK.add_link(Link(3, 0, 1.0)), "between the nodes"),
        (lambda: SINGLE_LINK.delete_node(0), "hidden"),
        (lambda: Genome.from_dict({"nodes": []}), "connections"),
    ],
)
def test_invalid_genomes_are_rejected(build, message):
    with pytest.raises(InputError, match=message):
        build()
