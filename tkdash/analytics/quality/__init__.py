"""Predicting quality: from the present row and the recent past, corrected by lab results.

Clocks here count usual steps between rows, and never run back.
"""
