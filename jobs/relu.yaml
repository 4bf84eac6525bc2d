# Rectified units on both sides, on the Fourier coefficients of handwritten digits, which are never negative.
name: relu
model:
  pathways:
    v:
      input: {units: relu, variance: learned, shape: 76}
      layers: [{name: h, size: 20, units: relu}]
data:
  # The header is made of numbers, and the last column is the label.
  train: {v: {file: "${HARMONIUM_DATA}/mfeat/mfeat-fou.csv.gz", header: true, columns: [0..75]}}
  valid: {fraction: 0.1}
  test: {fraction: 0.2}
stages:
  - epochs: 200
evaluate: [{method: ais, chains: 256, steps: 2000}]
