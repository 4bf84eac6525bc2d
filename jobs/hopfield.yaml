# A Hopfield network that stores 20 silhouettes, the 0.5% of the file that is not held out:
#   harmonium recall runs/hopfield --data v=cues.npy -o recalled.png
name: hopfield
model:
  pathways:
    v:
      input: {units: spin, shape: [28, 28], lateral: true, init: {store: projection}}
data:
  train: {v: "${HARMONIUM_DATA}/silhouettes/silhouettes28.npz:train_x"}
  test: {fraction: 0.995}
stages: []
