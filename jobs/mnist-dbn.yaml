# A deep belief network of 784-500-2000 on MNIST. docs/results.md has its bound, and says where to get the data.
name: mnist-dbn
model:
  kind: dbn
  pathways:
    v:
      input: {preprocess: [{scale: 255}, {binarize: {method: sample}}]}
      layers: [{name: h1, size: 500}, {name: h2, size: 2000}]
data:
  train: {v: "${HARMONIUM_DATA}/mnist/train-images-idx3-ubyte.gz"}
  valid: {fraction: 0.03}
  test: {v: "${HARMONIUM_DATA}/mnist-binarized/t10k-images-idx3-ubyte.gz"}
stages:
  - {epochs: 200, input: samples, optimizer: {weight_decay: 5.0e-5}, layers: {h2: {epochs: 100}}}
evaluate: [ais]
