"""The guided tour makes real calls to the sample company, one step at a time."""
