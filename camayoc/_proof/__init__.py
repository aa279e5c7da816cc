"""Proving that the gate refuses what it must, and admits what it should."""

from camayoc._proof.prove import Proof, prove, prove_server

__all__ = ["Proof", "prove", "prove_server"]
