# A semi-supervised DBM: 600 of MNIST's pictures have a label, and the others' is NaN. docs/results.md has its error.
# `bench/semi_supervised.py --only-write $HARMONIUM_DATA/mnist-semi` makes the files.
name: mnist-semi
model:
  pathways:
    pixels:
      input: {preprocess: [{scale: 255}, {binarize: {threshold: 0.5}}]}
      layers: [{name: h1, size: 400}]
    label:
      input: {units: softmax, role: label}
  fusion:
    - {name: top, size: 400, from: [pixels, label]}
data:
  train:
    pixels: "${HARMONIUM_DATA}/mnist-semi/all.npz:pixels"
    label: "${HARMONIUM_DATA}/mnist-semi/all.npz:label"
    # A labelled row weighs 30, which gives those a quarter of each batch. Unweighted, they are too few to matter.
    weight: "${HARMONIUM_DATA}/mnist-semi/all.npz:weight"
  valid:
    pixels: "${HARMONIUM_DATA}/mnist-semi/valid.npz:pixels"
    label: "${HARMONIUM_DATA}/mnist-semi/valid.npz:label"
  test:
    pixels: "${HARMONIUM_DATA}/mnist/t10k-images-idx3-ubyte.gz"
    label: "${HARMONIUM_DATA}/mnist/t10k-labels-idx1-ubyte.gz"
stages:
  - {objective: pretrain, updates: 2000}
  - {updates: 2000, optimizer: {method: sgd, rate: 0.2}} # too high for a long stage
monitor: {every: 500}
evaluate: [{given: [pixels]}]
