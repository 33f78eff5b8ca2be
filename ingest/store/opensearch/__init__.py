"""The event store on an OpenSearch cluster, which has no transactions.

`journal` says what stands in for them, and `rollups` how totals stay exact.
"""
