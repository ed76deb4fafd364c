"""The `docrestore` command."""
