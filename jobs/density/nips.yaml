# A binary RBM with 23 hidden units, few enough for an exact likelihood. docs/results.md has it, and names the data.
name: nips
model:
  pathways:
    v:
      layers: [{name: h, size: 23}]
data:
  train: {v: "${HARMONIUM_DATA}/binary-density/nips.train.data.gz"}
  valid: {v: "${HARMONIUM_DATA}/binary-density/nips.valid.data.gz"}
  test: {v: "${HARMONIUM_DATA}/binary-density/nips.test.data.gz"}
stages:
  - updates: 3000
    sampler: {sweeps: 2}
    optimizer: {rate: 0.05, weight_decay: 1.5e-2}
evaluate: [exact]
