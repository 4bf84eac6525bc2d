# The Kunitz domain (Pfam PF00014), 53 sites, for contacts: harmonium couplings runs/kunitz -o contacts.csv
name: kunitz
model:
  pathways:
    v:
      input: {units: softmax, alphabet: protein}
      layers: [{name: h, size: 100, units: drelu}]
data:
  train: {v: "${HARMONIUM_DATA}/proteins/PF00014_kunitz.train.fasta.gz"}
  valid: {fraction: 0.1}
  test: {v: "${HARMONIUM_DATA}/proteins/PF00014_kunitz.test.fasta.gz"}
  reweight: 0.9
stages:
  - epochs: 200
    sampler: {sweeps: 4}
    optimizer: {rate: 0.005, l1_squared: 0.1, weight_decay: 0}
evaluate: [{method: ais, chains: 256, steps: 4000}]
