# A binary RBM with 23 hidden units, few enough for an exact likelihood. docs/results.md has it, and names the data.
name: adult
model:
  pathways:
    v:
      layers: [{name: h, size: 23}]
data:
  train: {v: "${HARMONIUM_DATA}/binary-density/adult.train.data.gz"}
  valid: {v: "${HARMONIUM_DATA}/binary-density/adult.valid.data.gz"}
  test: {v: "${HARMONIUM_DATA}/binary-density/adult.test.data.gz"}
stages:
  - updates: 30000
    optimizer: {method: adam, rate: 0.008, weight_decay: 0}
evaluate: [exact]
