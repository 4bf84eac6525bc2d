# A binary RBM with 23 hidden units, few enough for an exact likelihood. docs/results.md has it, and names the data.
name: mushrooms
model:
  pathways:
    v:
      layers: [{name: h, size: 23}]
data:
  train: {v: "${HARMONIUM_DATA}/binary-density/mushrooms.train.data.gz"}
  valid: {v: "${HARMONIUM_DATA}/binary-density/mushrooms.valid.data.gz"}
  test: {v: "${HARMONIUM_DATA}/binary-density/mushrooms.test.data.gz"}
stages:
  - updates: 10000
    optimizer: {method: adam, rate: 0.01, weight_decay: 0}
evaluate: [exact]
