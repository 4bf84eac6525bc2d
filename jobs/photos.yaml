# A Gaussian RBM on whitened patches of photographs: any folder of PGM or PNG files, of any sizes.
name: photos
model:
  pathways:
    v:
      input:
        units: gaussian
        variance: learned
        preprocess:
          - patches: {size: [14, 14], count: 10000}
          - contrast: {epsilon: 10}
          # The axes of least variance hold mostly noise.
          - whiten: {method: pca, components: 128}
      layers: [{name: h, size: 256}]
data:
  train: {v: "${HARMONIUM_DATA}/photos"}
  valid: {fraction: 0.2}
stages:
  # Whitened rows have no correlations to learn first, so it takes large steps to move the weights away from 0.
  - epochs: 2
    optimizer: {rate: {from: 0.1, to: 0.1}, weight_decay: 0}
  - epochs: 15
    optimizer: {rate: 0.01, weight_decay: 0}
evaluate: [{method: ais}]
