"""This part of the feature makes and changes users from a file, after a preview."""
