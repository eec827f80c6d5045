"""Rows as methods and evidence see them: their scaling, subsets, copies and scores."""
