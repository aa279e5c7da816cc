"""Recognising credentials. Each form has a cheap marker, so that ordinary text meets no pattern."""

import re

_FORMS = (
    ("a private key", "PRIVATE KEY", r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY( BLOCK)?-----"),
    ("an AWS access key", "AKIA", r"AKIA[0-9A-Z]{16}(?![0-9A-Z])"),
    ("an AWS access key", "ASIA", r"(?<![A-Z])ASIA(?![A-Z]{16})[0-9A-Z]{16}(?![0-9A-Z])"),
    ("a GitHub token", "gh", r"gh[pousr]_[A-Za-z0-9]{30}"),
    ("a GitHub token", "github_pat_", r"github_pat_\w{22}"),
    ("a GitLab token", "glpat-", r"glpat-[\w-]{20}"),
    ("a Slack token", "xox", r"xox[abeprs]-\d[\w-]{9}"),
    ("a Slack webhook", "hooks.slack.com", r"hooks\.slack\.com/services/T\w{1,20}/B\w{1,20}/\w{20}"),
    ("an API key", "sk-", r"(?:(?<![\w-])|(?<=\\[nt]))sk-(?:(?:ant|proj|svcacct)-[\w-]{20}|[A-Za-z0-9]{32})"),
    ("a Stripe key", "k_live_", r"[sr]k_live_[A-Za-z0-9]{16}"),
    ("a Google API key", "AIza", r"AIza[\w-]{35}"),
    ("an npm token", "npm_", r"npm_[A-Za-z0-9]{36}"),
    ("a PyPI token", "pypi-AgE", r"pypi-AgE[\w-]{40}"),
    ("a Hugging Face token", "hf_", r"hf_[A-Za-z0-9]{34}"),
    ("a Camayoc token", "camayoc_", r"camayoc_[0-9a-f]{64}"),
    ("a JSON Web Token", ".eyJ", r"(?<=[\w-]{12})\.eyJ[\w-]{10,}+\.[\w-]{20}"),
    # A placeholder such as $PASSWORD, <password>, {password} or **** is not a secret.
    ("a password in a URL", "@", r"""://[^\s/:@"]*+:(?![$<{*%\[]|[x.]+@)[^\s/@"]++@"""),
)


def find(text: str) -> str | None:
    """What kind of secret the text holds, if any. The secret itself is never repeated."""
    return next((kind for kind, marker, form in _FORMS if marker in text and re.search(form, text)), None)
