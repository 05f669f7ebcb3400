"""Value learners: Q(λ) and SARSA(λ) over a table or tile coding."""
