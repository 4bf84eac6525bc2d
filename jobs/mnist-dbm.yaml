# A deep Boltzmann machine of 784-500-1000 on MNIST. docs/results.md has its bound, and says where to get the data.
name: mnist-dbm
model:
  pathways:
    v:
      input: {preprocess: [{scale: 255}, {binarize: {method: sample}}]}
      layers: [{name: h1, size: 500}, {name: h2, size: 1000}]
data:
  train: {v: "${HARMONIUM_DATA}/mnist/train-images-idx3-ubyte.gz"}
  valid: {fraction: 0.03}
  test: {v: "${HARMONIUM_DATA}/mnist-binarized/t10k-images-idx3-ubyte.gz"}
stages:
  - {objective: pretrain, epochs: 20}
  - {epochs: 80}
evaluate: [ais]
