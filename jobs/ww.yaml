# The WW domain (Pfam PF00397): 31 sites of 21 letters under double rectified units. See docs/sequences.md.
name: ww
model:
  pathways:
    v:
      input: {units: softmax, alphabet: protein}
      layers: [{name: h, size: 50, units: drelu}]
data:
  train: {v: "${HARMONIUM_DATA}/proteins/PF00397_ww.train.fasta.gz"}
  valid: {fraction: 0.1}
  test: {v: "${HARMONIUM_DATA}/proteins/PF00397_ww.test.fasta.gz"}
stages:
  - epochs: 200
    sampler: {sweeps: 4}
    optimizer: {rate: 0.005, l1_squared: 0.03, weight_decay: 0}
evaluate: [{method: ais, chains: 256, steps: 4000}]
