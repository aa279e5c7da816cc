"""What only the owner does: review, history, audit, proof, shapes, tokens and sharing."""
