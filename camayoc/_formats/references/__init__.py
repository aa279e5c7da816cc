"""What a document names in a repository, and what the repository's files define."""
