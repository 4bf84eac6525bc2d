# A shallow multimodal RBM: a picture's hues, its tags and its theme share one hidden layer.
# `harmonium infer runs/corel --data image=FILE tags=FILE --layer theme -o themes.csv` predicts one from the others.
name: corel
model:
  pathways:
    image:
      input: {units: gaussian, preprocess: [{log_counts: {}}, {standardize: {}}]}
    tags:
      input: {units: bernoulli}
    theme:
      input: {units: softmax}
  fusion:
    - {name: joint, size: 200, from: [image, tags, theme]}
data:
  train:
    image: "${HARMONIUM_DATA}/corel5k/corel5k.npz:train_image"
    tags: "${HARMONIUM_DATA}/corel5k/corel5k.npz:train_tags"
    theme: "${HARMONIUM_DATA}/corel5k/corel5k.npz:train_theme"
  valid: {fraction: 0.1}
  test:
    image: "${HARMONIUM_DATA}/corel5k/corel5k.npz:test_image"
    tags: "${HARMONIUM_DATA}/corel5k/corel5k.npz:test_tags"
    theme: "${HARMONIUM_DATA}/corel5k/corel5k.npz:test_theme"
stages:
  - epochs: 200
    optimizer: {rate: 0.01}
evaluate: [{method: ais, chains: 256, steps: 4000}]
