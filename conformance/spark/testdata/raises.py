"""Fails with an exception of its own."""


class BadInputError(Exception):
    pass


raise BadInputError("row 7 has no price")
