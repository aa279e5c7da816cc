"""Proving that the gate refuses what it must, and admits what it should."""
