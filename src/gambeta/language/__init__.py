"""The expression language of sensors, actions, rules and guards."""
