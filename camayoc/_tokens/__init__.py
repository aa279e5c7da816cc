"""The names and roles under which others reach a store over HTTP."""

from camayoc._tokens.tokens import ROLES, NewToken, Role, Token, Tokens

__all__ = ["ROLES", "NewToken", "Role", "Token", "Tokens"]
