# A binary RBM of 784 x 500 on the CalTech 101 Silhouettes. docs/results.md has its likelihood, and names the data.
name: silhouettes
model:
  pathways:
    v:
      layers: [{name: h, size: 500}]
data:
  train: {v: "${HARMONIUM_DATA}/silhouettes/silhouettes28.npz:train_x"}
  valid: {v: "${HARMONIUM_DATA}/silhouettes/silhouettes28.npz:valid_x"}
  test: {v: "${HARMONIUM_DATA}/silhouettes/silhouettes28.npz:test_x"}
stages:
  - updates: 16000
    optimizer: {rate: 0.06, weight_decay: 3.0e-3}
evaluate: [ais]
