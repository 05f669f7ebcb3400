"""Behaviours: the state machine, its file, and the runtime that runs it."""
