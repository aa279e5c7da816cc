"""The owner's means of checking a store and taking it elsewhere: audit, checkpoint, backup and export."""
