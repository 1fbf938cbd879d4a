"""Normal modes: the whole wave field of a still, flat ocean, across a band."""
