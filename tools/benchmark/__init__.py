"""Times each feature through each way in, beside its peer or its limit."""
