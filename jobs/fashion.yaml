# A small binary RBM on Fashion-MNIST, from Debian's package dataset-fashion-mnist. It trains in seconds.
name: fashion
model:
  pathways:
    v:
      input: {units: bernoulli, preprocess: [{scale: 255}, {binarize: {method: sample}}]}
      layers: [{name: h, size: 100}]
data:
  train: {v: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz}
  test: {v: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz}
stages:
  - epochs: 20
evaluate: [{method: ais}]
