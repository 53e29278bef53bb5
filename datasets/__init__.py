"""The dataset catalog and its credits, installed as `harness_datasets`."""
