# The multimodal DBM of Srivastava and Salakhutdinov (2012), for MIR Flickr: 3,857 image features and counts of 2,000 tags.
# The data is not shipped. A picture without tags has a row of NaN, or no row if the files have ids.
name: flickr
model:
  pathways:
    image:
      input: {units: gaussian, preprocess: [standardize]}
      layers: [{name: image1, size: 1024}, {name: image2, size: 1024}]
    text:
      input: {units: replicated_softmax}
      layers: [{name: text1, size: 1024}, {name: text2, size: 1024}]
  fusion:
    - {name: joint, size: 2048, from: [image, text]}
data:
  train: {image: "${HARMONIUM_DATA}/flickr/features.npy", text: "${HARMONIUM_DATA}/flickr/tags.npz"}
  valid: {fraction: 0.01}
stages:
  - {objective: pretrain, updates: 100000, sampler: {sweeps: 5}, optimizer: {rate: 0.001}}
  - {updates: 100000, sampler: {sweeps: 5}, optimizer: {rate: 0.0003}}
