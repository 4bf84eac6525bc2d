# Binomial units on handwritten digits: each value sums a window of 2 x 3 pixels.
name: binomial
model:
  pathways:
    v:
      input: {units: binomial, trials: 6, shape: [16, 15]}
      layers: [{name: h, size: 20}]
data:
  # The header is made of numbers, and the last column is the label.
  train: {v: {file: "${HARMONIUM_DATA}/mfeat/mfeat-pix.csv.gz", header: true, columns: [0..239]}}
  valid: {fraction: 0.1}
  test: {fraction: 0.2}
stages:
  - epochs: 200
evaluate: [{method: exact}]
