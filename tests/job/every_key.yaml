# Every key, and each short form.
name: "2027"
output: runs/every key
seed: 7
device: cpu
model:
  kind: dbm
  pathways:
    "on":
      input:
        units: bernoulli
        shape: 784
        preprocess: [{scale: 255}, binarize, {binarize: {method: sample}}]
        init: {bias: "start.h5:/bias"}
      layers:
        - name: h
          size: 500
          connect: dense
          init: {weight: {file: start.h5, key: /weight}}
data:
  seed: 2
  memory: 1.5G
  train:
    "on": ${DATA}/train.npy
  valid:
    fraction: 0.1
  test: {"on": {file: test.csv, columns: [0, 2-5, age], id: 1, header: true, separator: tab}}
stages:
  - objective: likelihood
    updates: 50_000
    batch: 64
    centering: false
    sampler: cd
    optimizer:
      method: adam
      rate: 1e-3
      beta2: 0.99
      epsilon: 1e-10
  - epochs: 1000
    sampler: {chains: 32, sweeps: {from: 1, to: 25, over: 1000, shape: cosine}}
    optimizer: {momentum: 0.5, weight_decay: 0.00005}
evaluate: [exact, {method: ais, chains: 128, steps: 10000, split: valid}]
checkpoint: {every: 90s, keep: 2, archive: 5000}
monitor: {every: 100, rows: 256}
