"""Construction of a view tree (rows, columns, stacks, lists and grids) from detected elements."""
