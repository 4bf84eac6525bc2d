# Noisy rectified features of spoken digits, 32 frames of 24 bands, for `harmonium infer`. They have no likelihood.
name: nrelu
model:
  pathways:
    v:
      input: {units: gaussian, preprocess: [{standardize: {}}]}
      layers: [{name: h, size: 256, units: nrelu}]
data:
  train: {v: "${HARMONIUM_DATA}/spoken-digits/fsdd_logmel.npz:train_x"}
  valid: {fraction: 0.1}
  test: {v: "${HARMONIUM_DATA}/spoken-digits/fsdd_logmel.npz:test_x"}
stages:
  - epochs: 100
    sampler: {method: cd, sweeps: 1}
    optimizer: {rate: 0.001}
