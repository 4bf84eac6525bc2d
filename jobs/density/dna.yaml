# A binary RBM with 23 hidden units, few enough for an exact likelihood. docs/results.md has it, and names the data.
name: dna
model:
  pathways:
    v:
      layers: [{name: h, size: 23}]
data:
  train: {v: "${HARMONIUM_DATA}/binary-density/dna.train.data.gz"}
  valid: {v: "${HARMONIUM_DATA}/binary-density/dna.valid.data.gz"}
  test: {v: "${HARMONIUM_DATA}/binary-density/dna.test.data.gz"}
stages:
  - updates: 20000
    sampler: {sweeps: 5}
    optimizer: {method: adam, rate: 0.03, weight_decay: 0, l1: 3.0e-3}
evaluate: [exact]
