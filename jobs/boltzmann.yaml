# The general Boltzmann machine, with lateral weights in both layers, on handwritten letters of 16 x 8 pixels.
name: boltzmann
model:
  pathways:
    v:
      input: {lateral: true, shape: [16, 8]}
      layers: [{name: h, size: 100, lateral: true}]
data:
  train: {v: "${HARMONIUM_DATA}/binary-density/ocr_letters.train.data.gz"}
  valid: {v: "${HARMONIUM_DATA}/binary-density/ocr_letters.valid.data.gz"}
  test: {v: "${HARMONIUM_DATA}/binary-density/ocr_letters.test.data.gz"}
stages:
  - epochs: 50
evaluate: [{method: ais, chains: 256, steps: 4000}]
