# A binary RBM of 784 x 500 on MNIST. docs/results.md has its likelihood, and says where to get the data.
name: mnist
model:
  pathways:
    v:
      input:
        units: bernoulli
        # Drawing the pixels afresh from the grey levels each epoch keeps the model from overfitting.
        preprocess: [{scale: 255}, {binarize: {method: sample}}]
      layers: [{name: h, size: 500}]
data:
  train: {v: "${HARMONIUM_DATA}/mnist/train-images-idx3-ubyte.gz"}
  test: {v: "${HARMONIUM_DATA}/mnist-binarized/t10k-images-idx3-ubyte.gz"}
stages:
  - epochs: 400
    optimizer: {weight_decay: 5.0e-5}
evaluate: [{method: ais}]
