"""Hearing and speaking. No sound is stored."""
