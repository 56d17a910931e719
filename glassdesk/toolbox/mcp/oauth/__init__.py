"""Gets OAuth tokens for a server, and renews them. A server's authorization server is called its provider here.

The SDK's own flow is not used. It rewrites a `resource`, and refuses what Entra publishes. On a connection it would
also hold one lock through every call, and after a restart it forgets when and where to renew.
"""
