# Trajectory tempering on clustered binary rows. docs/results.md compares the samplers on them.
name: mushrooms-ptt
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
    sampler: {method: ptt, sweeps: 2, chains: 64, temperatures: 24}
evaluate: [{method: exact}]
