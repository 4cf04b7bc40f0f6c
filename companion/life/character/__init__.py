"""Its character over time: revisions of the self, and the snapshots that measure what they did."""
