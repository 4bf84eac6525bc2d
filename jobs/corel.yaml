# A shallow multimodal RBM: a picture's hues, its tags and its theme share one hidden layer.
# `harmonium infer runs/corel --data image=FILE --layer tags -o tags.txt` tags new pictures.
name: corel
model:
  pathways:
    image:
      input: {units: gaussian, preprocess: [square_root, standardize]}
    tags:
      input: {units: bernoulli}
    theme:
      input: {units: softmax, role: label}
  fusion:
    - {name: joint, size: 500, from: [image, tags, theme]}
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
  - epochs: 100
    dropout: 0.2
    optimizer: {rate: 0.01, momentum: 0.9}
evaluate:
  - {given: [image], target: tags}
  - {given: [image, tags]}
  - {given: [tags]}
  - {given: [image]}
