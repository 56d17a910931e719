"""The runtime holds the session manager, which is `Sessions`, with its runs, and the accounts and assistants."""
