"""Which rows and columns of a grid are the table.

A row's *index* and a cell's *position* (`at`, for short) are those in the grid, from 0. A *place* counts along some
list of rows.
"""
