"""Tells approvers and requesters outside Glassdesk: by mail, and in the channels of their groups."""
