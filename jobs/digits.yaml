# A multimodal DBM of spoken and written digits. The files have only their classes in common, and are paired by those.
# `harmonium infer runs/paired-digits --data speech=FILE --layer image -o pictures.npy` draws what is said.
name: paired-digits
model:
  pathways:
    speech:
      input: {units: gaussian, variance: learned, preprocess: [standardize, {whiten: {method: pca, components: 40}}]}
      layers: [{name: speech1, size: 256}]
    image:
      input: {preprocess: [{scale: 255}, binarize]}
      layers: [{name: image1, size: 256}]
  fusion:
    - {name: joint, size: 512, from: [speech, image]}
data:
  train:
    speech: "${HARMONIUM_DATA}/spoken-digits/fsdd_logmel.npz:train_x"
    image: "${HARMONIUM_DATA}/mnist/train-images-idx3-ubyte.gz"
    pair_by:
      speech: "${HARMONIUM_DATA}/spoken-digits/fsdd_logmel.npz:train_y"
      image: "${HARMONIUM_DATA}/mnist/train-labels-idx1-ubyte.gz"
stages:
  - {objective: pretrain, epochs: 4}
  - {epochs: 6, optimizer: {rate: 0.003}}
