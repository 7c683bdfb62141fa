"""Finds the clauses of a turn that are worth reporting, and spells them out as plain words."""
