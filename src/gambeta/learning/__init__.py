"""Learners, and the rollouts that score what they find."""
