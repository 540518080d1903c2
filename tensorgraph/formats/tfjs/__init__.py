"""TensorFlow.js graph models: a GraphDef as JSON, with the values of its constants in shards."""
