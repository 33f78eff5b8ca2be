"""What runners tell us: sources, the pipeline, the event store and detectors."""
