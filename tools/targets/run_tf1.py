"""Runs graphs in TensorFlow 1.15, one for each line of JSON. `consumers.py` has the protocol."""

import json
import sys

import tensorflow as tf

tf.logging.set_verbosity(tf.logging.ERROR)
for line in sys.stdin:
    request = json.loads(line)
    feeds = {f"{name}:0": feed["values"] for name, feed in request["feeds"].items()}
    try:
        with open(request["file"], "rb") as file, tf.Graph().as_default(), tf.Session() as session:
            tf.import_graph_def(tf.GraphDef.FromString(file.read()), name="")
            values = session.run([f"{name}:0" for name in request["outputs"]], feeds)
        print(json.dumps({"values": [value.tolist() for value in values]}), flush=True)
    except (tf.errors.OpError, ValueError) as error:
        print(json.dumps({"error": str(error)}), flush=True)
