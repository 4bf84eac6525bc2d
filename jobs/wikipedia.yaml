# A multimodal DBM of Wikipedia articles: a picture's SIFT words and the text's topics, each under a hidden layer of its
# own. The classes only judge retrieval; the model never sees them.
name: wikipedia
model:
  pathways:
    image:
      input: {units: gaussian, preprocess: [square_root, standardize]}
      layers: [{name: image1, size: 128}]
    text:
      input: {units: gaussian, preprocess: [standardize]}
      layers: [{name: text1, size: 64}]
  fusion:
    - {name: joint, size: 64, from: [image, text]}
data:
  train:
    image: "${HARMONIUM_DATA}/wikipedia-xmodal/wikipedia.npz:train_image"
    text: "${HARMONIUM_DATA}/wikipedia-xmodal/wikipedia.npz:train_text"
  test:
    image: "${HARMONIUM_DATA}/wikipedia-xmodal/wikipedia.npz:test_image"
    text: "${HARMONIUM_DATA}/wikipedia-xmodal/wikipedia.npz:test_text"
stages:
  - {objective: pretrain, epochs: 100, optimizer: {rate: 0.01, weight_decay: 0.002}}
  - {objective: likelihood, epochs: 100, optimizer: {rate: 0.003, weight_decay: 0.002}}
evaluate:
  - &retrieval
    given: [image]
    target: text
    metric: retrieval
    layer: text
    labels: "${HARMONIUM_DATA}/wikipedia-xmodal/wikipedia.npz:test_label"
  - {<<: *retrieval, given: [text], target: image}
