"""What is remembered and asked: decisions, facts, notes, work and deployments."""
