# Spins on both sides, on handwritten letters of 16 x 8 pixels. The files spell -1 as 0, and so do the samples.
name: spins
model:
  pathways:
    v:
      input: {units: spin, shape: [16, 8]}
      layers: [{name: h, size: 100, units: spin}]
data:
  train: {v: "${HARMONIUM_DATA}/binary-density/ocr_letters.train.data.gz"}
  valid: {v: "${HARMONIUM_DATA}/binary-density/ocr_letters.valid.data.gz"}
  test: {v: "${HARMONIUM_DATA}/binary-density/ocr_letters.test.data.gz"}
stages:
  - epochs: 50
evaluate: [{method: ais, chains: 256, steps: 4000}]
