// Runs a graph model in TensorFlow.js: `node run_tfjs.js model.json < feeds.json`.
// The feeds are {name: {values, dtype}}. The last line printed lists the outputs' values.
const fs = require("fs");
const path = require("path");
const tf = require("@tensorflow/tfjs");

async function main(file) {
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
  const feeds = {};
  for (const [name, { values, dtype }] of Object.entries(JSON.parse(fs.readFileSync(0)))) {
    feeds[name] = tf.tensor(values, undefined, dtype);
  }
  const outputs = [await model.executeAsync(feeds)].flat();
  console.log(JSON.stringify(outputs.map((output) => output.arraySync())));
}

main(process.argv[2]);
