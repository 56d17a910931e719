"""One switch removes the sample company with its starters and the sample workflows, and brings them back."""
