"""The pages of the live monitors."""
