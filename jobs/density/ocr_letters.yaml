# A binary RBM with 23 hidden units, few enough for an exact likelihood. docs/results.md has it, and names the data.
name: ocr_letters
model:
  pathways:
    v:
      layers: [{name: h, size: 23}]
data:
  train: {v: "${HARMONIUM_DATA}/binary-density/ocr_letters.train.data.gz"}
  valid: {v: "${HARMONIUM_DATA}/binary-density/ocr_letters.valid.data.gz"}
  test: {v: "${HARMONIUM_DATA}/binary-density/ocr_letters.test.data.gz"}
stages:
  - updates: 100000
    optimizer: {method: adam, rate: 0.06, weight_decay: 0}
evaluate: [exact]
