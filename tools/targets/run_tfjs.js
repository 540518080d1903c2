// Runs graph models in TensorFlow.js, one for each line of JSON. `consumers.py` has the protocol.
const fs = require("fs");
const path = require("path");
const readline = require("readline");
const tf = require("@tensorflow/tfjs");

async function run({ file, feeds, outputs }) {
  const readShards = async (manifest) => {
    const names = manifest.flatMap((group) => group.paths);
    const shards = names.map((name) => fs.readFileSync(path.join(path.dirname(file), name)));
    const specs = manifest.flatMap((group) => group.weights);
    return [specs, new Uint8Array(Buffer.concat(shards)).buffer];
  };
  const json = JSON.parse(fs.readFileSync(file));
  const model = await tf.loadGraphModel({
    load: () => tf.io.getModelArtifactsForJSON(json, readShards),
  });
  const inputs = {};
  for (const [name, { values, dtype }] of Object.entries(feeds)) {
    inputs[name] = tf.tensor(values, undefined, dtype);
  }
  const results = await model.executeAsync(inputs, outputs.length ? outputs : undefined);
  return [results].flat().map((result) => result.arraySync());
}

async function main() {
  console.log = console.warn = () => {};
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const reply = await run(JSON.parse(line)).then(
      (values) => ({ values }),
      (error) => ({ error: error.stack }),
    );
    process.stdout.write(JSON.stringify(reply) + "\n");
  }
}

main();
