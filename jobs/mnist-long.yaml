# The RBM of mnist.yaml, trained for about an hour of one core. Each stage starts its rate afresh, with a larger batch.
name: mnist-long
model:
  pathways:
    v:
      input: {preprocess: [{scale: 255}, {binarize: {method: sample}}]}
      layers: [{name: h, size: 500}]
data:
  train: {v: "${HARMONIUM_DATA}/mnist/train-images-idx3-ubyte.gz"}
  valid: {fraction: 0.03}
  test: {v: "${HARMONIUM_DATA}/mnist-binarized/t10k-images-idx3-ubyte.gz"}
stages:
  - {epochs: 2000, sampler: {sweeps: 15}, optimizer: {weight_decay: 5.0e-5}}
  - {epochs: 400, batch: 512, sampler: {sweeps: 20}, optimizer: {weight_decay: 2.0e-5}}
  - {epochs: 800, batch: 1024, sampler: {sweeps: 15}, optimizer: {rate: 0.4, weight_decay: 1.5e-5}}
evaluate: [{method: ais, steps: 30000}]
