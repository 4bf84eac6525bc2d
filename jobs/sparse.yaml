# Sparse features of handwritten letters, with dropout. Fast weights keep the chains moving on few sweeps.
name: sparse
model:
  pathways:
    v:
      input: {shape: [16, 8]}
      layers: [{name: h, size: 100}]
data:
  train: {v: "${HARMONIUM_DATA}/binary-density/ocr_letters.train.data.gz"}
  valid: {v: "${HARMONIUM_DATA}/binary-density/ocr_letters.valid.data.gz"}
  test: {v: "${HARMONIUM_DATA}/binary-density/ocr_letters.test.data.gz"}
stages:
  - epochs: 50
    sampler: {method: fpcd, sweeps: 3}
    sparsity: {target: 0.1}
    dropout: 0.05
evaluate: [{method: ais, chains: 256, steps: 4000}]
