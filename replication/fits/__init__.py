"""The estimators as users meet them: the functions, and fits that describe, draw and save themselves."""
