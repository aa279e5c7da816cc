"""The owner's powers: reviewing what agents guessed, taking back a mistake, and erasing a secret."""
