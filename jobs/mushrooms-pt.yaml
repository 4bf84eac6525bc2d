# Parallel tempering on clustered binary rows. docs/results.md compares the samplers on them.
name: mushrooms-pt
model:
  pathways:
    v:
      layers: [{name: h, size: 20}]
data:
  train: {v: "${HARMONIUM_DATA}/binary-density/mushrooms.train.data.gz"}
  valid: {v: "${HARMONIUM_DATA}/binary-density/mushrooms.valid.data.gz"}
  test: {v: "${HARMONIUM_DATA}/binary-density/mushrooms.test.data.gz"}
stages:
  - updates: 20000
    sampler: {method: pt, sweeps: 1, chains: 64, temperatures: 16}
evaluate: [{method: exact}]
