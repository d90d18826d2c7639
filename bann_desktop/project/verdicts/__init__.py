"""Judgements of a formula or a change, each decided once and shown in many places."""
