# The inputs of corel.yaml as a multimodal DBM, with a hidden layer in each pathway. On so few rows it predicts less well.
name: corel-deep
model:
  pathways:
    image:
      input: {units: gaussian, preprocess: [square_root, standardize]}
      layers: [{name: image1, size: 256}]
    tags:
      input: {units: bernoulli}
      layers: [{name: tags1, size: 256}]
    theme:
      input: {units: softmax, role: label}
  fusion:
    - {name: joint, size: 256, from: [image, tags, theme]}
data:
  train:
    image: "${HARMONIUM_DATA}/corel5k/corel5k.npz:train_image"
    tags: {file: "${HARMONIUM_DATA}/corel5k/corel5k.npz", key: train_tags, names: "${HARMONIUM_DATA}/corel5k/tags.txt"}
    theme: "${HARMONIUM_DATA}/corel5k/corel5k.npz:train_theme"
  test:
    image: "${HARMONIUM_DATA}/corel5k/corel5k.npz:test_image"
    tags: "${HARMONIUM_DATA}/corel5k/corel5k.npz:test_tags"
    theme: "${HARMONIUM_DATA}/corel5k/corel5k.npz:test_theme"
stages:
  - {objective: pretrain, epochs: 50, optimizer: {rate: 0.01}}
  - {objective: likelihood, epochs: 50, optimizer: {rate: 0.003}}
evaluate:
  - {given: [image], target: tags}
  - {given: [image, tags]}
  - {given: [tags]}
  - {given: [image]}
