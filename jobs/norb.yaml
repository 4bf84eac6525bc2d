# The DBM of 68 million parameters of Salakhutdinov and Hinton (2009), for the small NORB stereo pairs.
# The data is not shipped: each row is a pair of 96 x 96 pictures, with their edges coarsened to 8,976 values in all.
name: norb
model:
  pathways:
    pair:
      input: {units: gaussian, variance: learned, shape: 8976, preprocess: [standardize]}
      layers: [{name: h1, size: 4000}, {name: h2, size: 4000}, {name: h3, size: 4000}]
data:
  train: {pair: "${HARMONIUM_DATA}/norb/train.npy"}
  test: {pair: "${HARMONIUM_DATA}/norb/test.npy"}
stages:
  - {objective: pretrain, epochs: 100, optimizer: {rate: 0.001}}
  - {epochs: 100, freeze: h1, sampler: {sweeps: 5}, optimizer: {rate: 0.0003}}
